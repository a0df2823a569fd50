"""The tasks to report on. Model-written. Don't read them, or their logs, while tuning the product.

Their names are numbers so that a table of results gives nothing away.
"""

from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

CLIMBING = {
    "README.md": "# climbing\n\nThe front desk of a climbing hall.\n",
    "climbing/__init__.py": "",
    "climbing/walls.py": """
        HEIGHT_METRES = {"slab": 8, "chimney": 13, "overhang": 19}
        KNOT_METRES = 2


        def rp_len(wall):
            return 2 * HEIGHT_METRES[wall] + KNOT_METRES


        def ropes_from_drum(wall, drum_metres):
            return drum_metres // rp_len(wall)
        """,
    "climbing/gear.py": """
        from climbing.walls import rp_len

        HARNESS_MAX_USES = 340
        HELMET_MAX_USES = 900


        def rope_fits(rope, wall):
            return rope["metres"] >= rp_len(wall)


        def may_lead(climber):
            return climber["signed_waiver"] or climber["passed_course"]


        def harness_is_worn_out(uses):
            return uses >= HARNESS_MAX_USES
        """,
    "climbing/routes.py": """
        def route_card(name, grade):
            return f"{name} - {grade}"


        def set_by(routes, setter):
            return [route for route in routes if route["setter"] == setter]
        """,
}

WHITEBOARD = {
    "package.json": '{ "name": "whiteboard", "version": "0.5.1", "main": "src/pointer.js" }\n',
    "src/theme.js": """
        module.exports = {
          gridPixels: 16,
          penWidth: 3,
          eraserWidth: 22,
        };
        """,
    "src/pointer.js": """
        const theme = require('./theme');

        function pointerFor(shape, tool) {
          if (shape.pinned) {
            return { cursor: 'padlock-grey' };
          }
          if (tool === 'eraser') {
            return { cursor: 'rubber-ring', width: theme.eraserWidth };
          }
          return { cursor: 'felt-tip', width: theme.penWidth };
        }

        module.exports = { pointerFor };
        """,
    "src/shapes.js": """
        function moveBy(shape, dx, dy) {
          return { ...shape, x: shape.x + dx, y: shape.y + dx };
        }

        function area(shape) {
          return shape.width * shape.height;
        }

        module.exports = { moveBy, area };
        """,
}

WASHER = {
    "washer.h": """
        #define SPIN_WOOL_RPM 650
        #define SPIN_UNBALANCED_RPM 420
        #define SPIN_NORMAL_RPM 1350

        int spin_rpm(int wool, int unbalanced);
        int cycle_seconds(int minutes, int seconds);
        int is_hot_wash(int degrees);
        """,
    "washer.c": """
        #include "washer.h"

        int spin_rpm(int wool, int unbalanced) {
            if (unbalanced) return SPIN_UNBALANCED_RPM;
            if (wool) return SPIN_WOOL_RPM;
            return SPIN_NORMAL_RPM;
        }

        int cycle_seconds(int minutes, int seconds) {
            return minutes * 100 + seconds;
        }

        int is_hot_wash(int degrees) {
            return degrees >= 60;
        }
        """,
}

DRONE = {
    "go.mod": "module example.test/drone\n\ngo 1.22\n",
    "home.go": """
        package drone

        const safeAltitudeMetres = 47

        // ReturnHome rises above the trees and flies back to the pilot.
        func (d *Drone) ReturnHome() {
            d.climbTo(safeAltitudeMetres)
            d.heading = "home"
        }
        """,
    "drone.go": """
        package drone

        const ceilingMetres = 120

        type Drone struct {
            altitude int
            heading  string
        }

        func (d *Drone) climbTo(metres int) {
            d.altitude = min(metres, ceilingMetres)
        }
        """,
}

TASKS: list[Task] = [
    Question(
        "held-out-1",
        CLIMBING,
        "A visitor wants to know how tall the chimney wall is. Any idea?",
        "13m?|thirteen",
        "13 m.",
    ),
    Edit(
        "held-out-2",
        CLIMBING,
        "Someone who only signed the waiver and never did the course got past may_lead. It takes both.",
        python_check("""
            from climbing.gear import harness_is_worn_out, may_lead
            leads = lambda waiver, course: may_lead({"signed_waiver": waiver, "passed_course": course})
            assert leads(True, True) and not (leads(True, False) or leads(False, True) or leads(False, False))
            assert harness_is_worn_out(340) and not harness_is_worn_out(339)
            """),
        [("climbing/gear.py", "] or climber", "] and climber")],
    ),
    Question(
        "held-out-3",
        WHITEBOARD,
        "Quel cursor s'affiche d'après pointerFor quand la forme est épinglée ?",
        "padlock-grey",
        "padlock-grey.",
    ),
    Edit(
        "held-out-4",
        WHITEBOARD,
        "Gumka jest za wąska. Ustaw jej szerokość na 36 w src/theme.js.",
        node_check("""
            const { pointerFor } = require('./src/pointer');
            const theme = require('./src/theme');
            assert.deepEqual([theme.gridPixels, theme.penWidth, theme.eraserWidth], [16, 3, 36]);
            assert.equal(pointerFor({}, 'eraser').width, 36);
            """),
        [("src/theme.js", "22", "36")],
    ),
    Question(
        "held-out-5",
        WASHER,
        "wool load, drum is balanced fine. how fast does spin_rpm make it go",
        "650(?:rpm)?",
        "650 rpm.",
    ),
    Edit(
        "held-out-6",
        WASHER,
        "El temporizador va mal: cycle_seconds(2, 30) me sale 230 y son 150 segundos.",
        c_check(
            "washer.h",
            "washer.c",
            """
            assert(cycle_seconds(2, 30) == 150 && cycle_seconds(0, 7) == 7 && cycle_seconds(45, 0) == 2700);
            assert(spin_rpm(1, 0) == 650 && is_hot_wash(60) && !is_hot_wash(40));
            """,
        ),
        [("washer.c", "* 100", "* 60")],
    ),
    Question(
        "held-out-7", DRONE, "ReturnHome を呼ぶと、ドローンは高度何メートルまで上がるの？", "47m?", "47 メートルです。"
    ),
    Edit(
        "held-out-8",
        CLIMBING,
        "Code review came back: rp_len has to become rope_length. Don't leave the old name anywhere.",
        python_check("""
            from climbing import gear, walls
            assert walls.rope_length("slab") == 18 and walls.ropes_from_drum("overhang", 200) == 5
            assert gear.rope_fits({"metres": 28}, "chimney") and not gear.rope_fits({"metres": 27}, "chimney")
            assert not hasattr(walls, "rp_len") and not hasattr(gear, "rp_len")
            """),
        [("climbing/walls.py", "rp_len", "rope_length"), ("climbing/gear.py", "rp_len", "rope_length")],
    ),
    Question(
        "held-out-9",
        "roman==4.2",
        "Writing a test that hands toRoman the float 2.5. What goes in my pytest.raises?",
        "NotIntegerError",
        "NotIntegerError.",
    ),
    Edit(
        "held-out-10",
        "mergedeep==1.3.4",
        "We pass strategy=Strategy.ADDITIVE on every call to merge. Make that what it does when we leave it out.",
        python_check("""
            from mergedeep import Strategy, merge
            assert merge({"a": [1], "b": {"c": [2]}}, {"a": [3], "b": {"c": [4]}}) == {"a": [1, 3], "b": {"c": [2, 4]}}
            assert merge({"a": [1]}, {"a": [2]}, strategy=Strategy.REPLACE) == {"a": [2]}
            assert merge({"a": [1]}, {"a": [2]}, strategy=Strategy.ADDITIVE) == {"a": [1, 2]}
            """),
        [
            (
                "mergedeep/mergedeep.py",
                "Mapping, strategy: Strategy = Strategy.REPLACE",
                "Mapping, strategy: Strategy = Strategy.ADDITIVE",
            )
        ],
    ),
    Question(
        "held-out-11",
        "hashids==1.3.1",
        "I'd like to give Hashids a smaller alphabet. How few unique characters can I get away with?",
        "16|sixteen",
        "16.",
    ),
    Edit(
        "held-out-12",
        WHITEBOARD,
        "drag a shape sideways and it slides off diagonally, drag it straight down and nothing happens. it's in moveBy",
        node_check("""
            const { area, moveBy } = require('./src/shapes');
            assert.deepEqual(moveBy({ x: 1, y: 2, width: 4 }, 10, 0), { x: 11, y: 2, width: 4 });
            assert.deepEqual(moveBy({ x: 1, y: 2 }, -3, 7), { x: -2, y: 9 });
            assert.equal(area({ width: 4, height: 5 }), 20);
            """),
        [("src/shapes.js", "shape.y + dx", "shape.y + dy")],
    ),
    Question(
        "held-out-13",
        CLIMBING,
        "Only asking, nothing to fix: how many uses do we get out of a harness?",
        "340|339",
        "It is worn out at 340 uses.",
    ),
    Edit(
        "held-out-14",
        CLIMBING,
        "No route_card, quero o grau entre colchetes em vez do traço, assim: Gecko [6b]",
        python_check("""
            from climbing.routes import route_card, set_by
            assert route_card("Gecko", "6b") == "Gecko [6b]" and route_card("Tip-toe", "5a") == "Tip-toe [5a]"
            assert set_by([{"setter": "a"}, {"setter": "b"}], "b") == [{"setter": "b"}]
            """),
        [("climbing/routes.py", "- {grade}", "[{grade}]")],
    ),
    Question(
        "held-out-15",
        "sqids==0.5.0",
        "Wie groß darf min_length bei Sqids höchstens sein, bevor der Konstruktor meckert?",
        "255",
        "255.",
    ),
    Edit(
        "held-out-16",
        CLIMBING,
        "For the rankings, could climbing/walls.py get a metres_climbed(wall, laps)? Height of that wall times laps.",
        python_check("""
            from climbing.walls import metres_climbed, ropes_from_drum, rp_len
            assert metres_climbed("slab", 3) == 24 and metres_climbed("overhang", 2) == 38
            assert rp_len("slab") == 18 and ropes_from_drum("overhang", 200) == 5
            """),
        [
            (
                "climbing/walls.py",
                "def ropes_from_drum",
                "def metres_climbed(wall, laps):\n    return HEIGHT_METRES[wall] * laps\n\n\ndef ropes_from_drum",
            )
        ],
    ),
]
