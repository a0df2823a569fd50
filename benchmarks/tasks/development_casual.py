"""Tasks to develop on, put as people talk. Model-written."""

from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

BAKERY = {
    "README.md": "# bakery\n\nPlans the night shift of a bakery.\n",
    "bakery/__init__.py": "",
    "bakery/dough.py": """
        FLOUR_GRAMS = {"baguette": 215, "rye": 560, "brioche": 330}
        WATER_PERCENT = 68
        SALT_PERCENT = 2


        def flr_amt(bread, loaves):
            return FLOUR_GRAMS[bread] * loaves


        def water_grams(bread, loaves):
            return flr_amt(bread, loaves) * WATER_PERCENT // 100
        """,
    "bakery/pantry.py": """
        from bakery.dough import flr_amt

        SACK_GRAMS = 25000
        STARTER_FEED_HOURS = 11


        def can_bake(stock, bread, loaves):
            return stock["flour"] >= flr_amt(bread, loaves)


        def restock(stock, ingredient, grams):
            stock[ingredient] = grams


        def starter_is_hungry(hours_since_fed):
            return hours_since_fed >= STARTER_FEED_HOURS
        """,
    "bakery/labels.py": """
        def allergen_line(allergens):
            return ", ".join(allergens)


        def shelf_label(bread, grams):
            return f"{bread.title()} ({grams} g)"
        """,
}

PLAYER = {
    "package.json": '{ "name": "player", "version": "0.8.2", "main": "src/playback.js" }\n',
    "src/defaults.js": """
        module.exports = {
          startVolume: 55,
          crossfadeSeconds: 4,
          lowBatteryPercent: 15,
        };
        """,
    "src/playback.js": """
        const defaults = require('./defaults');

        const SPEEDS = [0.5, 1, 1.5, 2, 4];

        function nextState(device) {
          if (!device.headphones) {
            return { playing: false, event: 'jack-pulled' };
          }
          if (device.battery < defaults.lowBatteryPercent) {
            return { playing: false, event: 'power-saver' };
          }
          return { playing: true };
        }

        function supportsSpeed(speed) {
          return SPEEDS.includes(speed);
        }

        module.exports = { nextState, supportsSpeed };
        """,
    "src/playlist.js": """
        function removeTrack(tracks, index) {
          tracks.splice(index);
          return tracks;
        }

        function totalSeconds(tracks) {
          return tracks.reduce((sum, track) => sum + track.seconds, 0);
        }

        module.exports = { removeTrack, totalSeconds };
        """,
}

LIFT = {
    "lift.h": """
        #define LIFT_MAX_KILOS 630
        #define LIFT_BEEP_DOOR_HZ 520
        #define LIFT_BEEP_LOAD_HZ 1480

        int lift_beep_hz(int door_blocked, int kilos);
        int floors_between(int from, int to);
        int is_basement(int level);
        """,
    "lift.c": """
        #include "lift.h"

        int lift_beep_hz(int door_blocked, int kilos) {
            if (door_blocked) return LIFT_BEEP_DOOR_HZ;
            if (kilos > LIFT_MAX_KILOS) return LIFT_BEEP_LOAD_HZ;
            return 0;
        }

        int floors_between(int from, int to) {
            return to - from;
        }

        int is_basement(int level) {
            return level < 0;
        }
        """,
}

GREENHOUSE = {
    "settings.gradle": "rootProject.name = 'greenhouse'\n",
    "src/greenhouse/Vents.java": """
        package greenhouse;

        public class Vents {
            private static final int STORM_KMH = 58;
            private static final int AIRING_ANGLE = 40;

            public int targetAngle(Weather weather) {
                if (weather.windKmh() >= STORM_KMH) {
                    return 0; // shut
                }
                return AIRING_ANGLE;
            }
        }
        """,
    "src/greenhouse/Weather.java": """
        package greenhouse;

        public record Weather(int windKmh, int celsius) {
            private static final int FROST_CELSIUS = 3;

            public boolean isFrosty() {
                return celsius <= FROST_CELSIUS;
            }
        }
        """,
}

TASKS: list[Task] = [
    Question("rye-flour", BAKERY, "I'm making a single rye loaf. How much flour goes into it?", "560g?", "560 g."),
    Edit(
        "restock",
        BAKERY,
        "After a delivery the flour we already had is gone from the count. restock forgets what was on the shelf.",
        python_check("""
            from bakery.pantry import can_bake, restock
            stock = {"flour": 400, "salt": 90}
            restock(stock, "flour", 250); restock(stock, "salt", 5)
            assert stock == {"flour": 650, "salt": 95}
            assert can_bake(stock, "rye", 1) and not can_bake(stock, "rye", 2)
            """),
        [("bakery/pantry.py", "] = grams", "] = stock.get(ingredient, 0) + grams")],
    ),
    Question(
        "low-battery-pt",
        PLAYER,
        "Com os fones ligados e a bateria quase no fim, qual é o event que sai de nextState?",
        "power-saver",
        "power-saver.",
    ),
    Edit(
        "drop-speed-de",
        PLAYER,
        "Vierfaches Tempo versteht kein Mensch. Nimm die 4 aus den Geschwindigkeiten in src/playback.js raus.",
        node_check("""
            const { nextState, supportsSpeed } = require('./src/playback');
            assert([0.5, 1, 1.5, 2].every((speed) => supportsSpeed(speed)));
            assert(!supportsSpeed(4) && !supportsSpeed(3));
            assert.equal(nextState({ headphones: true, battery: 90 }).playing, true);
            assert.equal(require('./src/defaults').crossfadeSeconds, 4);
            """),
        [("src/playback.js", ", 4]", "]")],
    ),
    Question(
        "door-beep",
        LIFT,
        "door is blocked, so what frequency does lift_beep_hz pick? in hertz pls",
        "520(?:hz)?",
        "520 Hz.",
    ),
    Edit(
        "distance-it",
        LIFT,
        "Scendendo, floors_between(7, 2) dà -5. Una distanza non può essere negativa, deve venire 5.",
        c_check(
            "lift.h",
            "lift.c",
            """
            assert(floors_between(7, 2) == 5 && floors_between(2, 7) == 5 && floors_between(3, 3) == 0);
            assert(floors_between(1, -2) == 3 && is_basement(-1) && lift_beep_hz(0, 700) == 1480);
            """,
        ),
        [("lift.c", "return to - from", "return to > from ? to - from : from - to")],
    ),
    Question(
        "storm-ko",
        GREENHOUSE,
        "targetAngle은 풍속이 몇 km/h 이상일 때 환기창을 닫나요?",
        "58(?:km)?",
        "58km/h 이상입니다.",
    ),
    Edit(
        "flour-name",
        BAKERY,
        "I keep mistyping flr_amt. Let's go with flour_needed instead, wherever it appears.",
        python_check("""
            from bakery import dough, pantry
            assert dough.flour_needed("rye", 2) == 1120 and dough.water_grams("brioche", 10) == 2244
            assert pantry.can_bake({"flour": 560}, "rye", 1) and not pantry.can_bake({"flour": 559}, "rye", 1)
            assert not hasattr(dough, "flr_amt") and not hasattr(pantry, "flr_amt")
            """),
        [("bakery/dough.py", "flr_amt", "flour_needed"), ("bakery/pantry.py", "flr_amt", "flour_needed")],
    ),
    Question(
        "registered-twice",
        "pathspec==0.12.1",
        "My plugin may call register_pattern twice with the same name. What do I have to catch?",
        "AlreadyRegisteredError",
        "AlreadyRegisteredError.",
    ),
    Edit(
        "longer-secrets",
        "pyotp==2.9.0",
        "Secrets from random_hex are too short for our auditors. With no arguments it has to give 64 characters.",
        python_check("""
            from pyotp import random_base32, random_hex
            assert len(random_hex()) == 64 and set(random_hex()) <= set("ABCDEF0123456789")
            assert len(random_hex(80)) == 80 and len(random_base32()) == 32
            """),
        [("pyotp/__init__.py", "length: int = 40", "length: int = 64")],
    ),
    Question(
        "period-pattern",
        "isodate==0.7.2",
        "parse_duration first matches its input against a module-level pattern. What should I grep for to find it?",
        "ISO8601_PERIOD_REGEX",
        "ISO8601_PERIOD_REGEX.",
    ),
    Edit(
        "remove-track",
        PLAYER,
        "deleted one song with removeTrack and every song after it vanished too",
        node_check("""
            const { removeTrack, totalSeconds } = require('./src/playlist');
            assert.deepEqual(removeTrack(['a', 'b', 'c', 'd'], 1), ['a', 'c', 'd']);
            assert.deepEqual(removeTrack(['a', 'b', 'a'], 0), ['b', 'a']);
            assert.deepEqual(removeTrack(['a', 'b'], 1), ['a']);
            assert.equal(totalSeconds([{ seconds: 5 }, { seconds: 7 }]), 12);
            """),
        [("src/playlist.js", "splice(index)", "splice(index, 1)")],
    ),
    Question(
        "starter-hours",
        BAKERY,
        "Remind me after how many hours the starter wants feeding again. Leave the code as it is.",
        "11h?|eleven",
        "After 11 hours.",
    ),
    Edit(
        "allergens-ru",
        BAKERY,
        "Пусть allergen_line перечисляет аллергены по алфавиту.",
        python_check("""
            from bakery.labels import allergen_line, shelf_label
            assert allergen_line(["sesame", "egg", "milk"]) == "egg, milk, sesame"
            assert allergen_line(["nuts"]) == "nuts" and allergen_line([]) == ""
            assert shelf_label("rye", 900) == "Rye (900 g)"
            """),
        [("bakery/labels.py", "join(allergens)", "join(sorted(allergens))")],
    ),
    Question(
        "poll-interval-es",
        "filelock==3.13.1",
        "Si no le paso poll_interval a acquire, ¿cuántos segundos espera entre un intento y el siguiente?",
        r"0[.,]050?s?|50 ?(?:ms|mill?isegundos|milliseconds)",
        "0,05 segundos.",
    ),
    Edit(
        "gluten-free",
        BAKERY,
        "bakery/labels.py is missing is_gluten_free(allergens): True unless 'gluten' is in the list. Can you write it?",
        python_check("""
            from bakery.labels import allergen_line, is_gluten_free, shelf_label
            assert is_gluten_free([]) and is_gluten_free(["egg", "milk"])
            assert not is_gluten_free(["gluten"]) and not is_gluten_free(["egg", "gluten"])
            assert allergen_line(["egg", "milk"]) == "egg, milk" and shelf_label("rye", 900) == "Rye (900 g)"
            """),
        [
            (
                "bakery/labels.py",
                "def shelf_label",
                'def is_gluten_free(allergens):\n    return "gluten" not in allergens\n\n\ndef shelf_label',
            )
        ],
    ),
]
