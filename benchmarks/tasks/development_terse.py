"""Tasks to develop on, many of which say what is wrong and not what to do. Model-written."""

from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

PARKING = {
    "README.md": "# parking\n\nTickets and permits for a car park.\n",
    "parking/__init__.py": "",
    "parking/tariff.py": """
        HOURLY_CENTS = {"car": 240, "van": 385, "motorbike": 130}
        DAILY_CAP_CENTS = 1900
        FREE_MINUTES = 17


        def hrs_due(minutes):
            if minutes <= FREE_MINUTES:
                return 0
            return -(-minutes // 60)


        def charge(vehicle, minutes):
            return min(hrs_due(minutes) * HOURLY_CENTS[vehicle], DAILY_CAP_CENTS)
        """,
    "parking/gate.py": """
        from parking.tariff import hrs_due

        SPACES = 146


        def has_room(parked):
            return len(parked) > SPACES


        def receipt(plate, minutes):
            return f"{plate}: {hrs_due(minutes)} h"
        """,
    "parking/plates.py": """
        def clean_plate(plate):
            return plate.upper()


        def is_foreign(plate):
            return not plate.startswith("NL")
        """,
}

QUIZ = {
    "package.json": '{ "name": "quiz", "version": "1.1.0", "main": "src/round.js" }\n',
    "src/settings.js": """
        module.exports = {
          secondsPerQuestion: 35,
          questionsPerRound: 14,
          streakBonus: 65,
        };
        """,
    "src/round.js": """
        const settings = require('./settings');

        const TOPICS = ['history', 'science', 'sport'];

        function join(round, player) {
          if (round.started) {
            return { error: 'LATE_ENTRY' };
          }
          if (round.players.includes(player)) {
            return { error: 'NAME_TAKEN' };
          }
          round.players.push(player);
          return { seconds: settings.secondsPerQuestion };
        }

        function isTopic(name) {
          return TOPICS.includes(name);
        }

        module.exports = { join, isTopic };
        """,
    "src/scores.js": """
        function ranking(scores) {
          return [...scores].sort((a, b) => a.points - b.points);
        }

        function percent(right, asked) {
          return Math.round((100 * right) / asked);
        }

        module.exports = { ranking, percent };
        """,
}

METER = {
    "meter.h": """
        #define METER_MAX_SAMPLES 96
        #define METER_NO_DATA -44
        #define METER_OVERFLOW -45

        int meter_mean(const int *samples, int count);
        int meter_sum(const int *samples, int count);
        int to_fahrenheit(int celsius);
        """,
    "meter.c": """
        #include "meter.h"

        int meter_sum(const int *samples, int count) {
            int total = 0;
            for (int i = 1; i < count; i++) total += samples[i];
            return total;
        }

        int meter_mean(const int *samples, int count) {
            if (count == 0) return METER_NO_DATA;
            if (count > METER_MAX_SAMPLES) return METER_OVERFLOW;
            return meter_sum(samples, count) / count;
        }

        int to_fahrenheit(int celsius) {
            return celsius * 9 / 5 + 32;
        }
        """,
}

MAILER = {
    "Cargo.toml": '[package]\nname = "mailer"\nversion = "0.3.0"\n',
    "src/batch.rs": """
        const BATCH_SIZE: usize = 72;
        const PAUSE_MILLIS: u64 = 250;

        pub fn send_all(addresses: &[String]) {
            for batch in addresses.chunks(BATCH_SIZE) {
                crate::smtp::deliver(batch);
                std::thread::sleep(std::time::Duration::from_millis(PAUSE_MILLIS));
            }
        }
        """,
    "src/smtp.rs": """
        const PORT: u16 = 2587;

        pub fn deliver(batch: &[String]) {
            println!("{} messages to port {}", batch.len(), PORT);
        }
        """,
}

TASKS: list[Task] = [
    Question("van-rate", PARKING, "How many cents an hour does a van pay?", "385", "385."),
    Edit(
        "full-car-park",
        PARKING,
        "The barrier stays shut although the car park is empty. has_room seems to have it backwards.",
        python_check("""
            from parking.gate import has_room, receipt
            assert has_room([]) and has_room([0] * 145) and not has_room([0] * 147)
            assert receipt("X", 61) == "X: 2 h"
            """),
        [("parking/gate.py", "> SPACES", "< SPACES")],
    ),
    Question(
        "late-entry-it",
        QUIZ,
        "Quale errore restituisce join se il round è già iniziato?",
        "LATE_ENTRY",
        "LATE_ENTRY.",
    ),
    Edit(
        "add-topic-es",
        QUIZ,
        "Añade 'music' a los temas válidos en src/round.js.",
        node_check("""
            const { isTopic, join } = require('./src/round');
            assert(['music', 'history', 'science', 'sport'].every(isTopic) && !isTopic('art'));
            assert.equal(join({ players: [] }, 'a').seconds, 35);
            """),
        [("src/round.js", "'sport'", "'sport', 'music'")],
    ),
    Question("no-samples", METER, "what number do I get from meter_mean when there are no samples", "44", "-44."),
    Edit(
        "first-sample-fr",
        METER,
        "meter_sum de {5, 1, 2} renvoie 3 au lieu de 8. Peux-tu corriger ?",
        c_check(
            "meter.h",
            "meter.c",
            """
            int samples[] = {5, 1, 2};
            assert(meter_sum(samples, 3) == 8 && meter_sum(samples, 0) == 0 && meter_mean(samples, 2) == 3);
            assert(meter_mean(samples, 0) == -44 && to_fahrenheit(100) == 212);
            """,
        ),
        [("meter.c", "i = 1", "i = 0")],
    ),
    Question("batch-size-ja", MAILER, "send_all は一度に何件のアドレスに送信しますか？", "72", "72 件です。"),
    Edit(
        "use-other-name",
        PARKING,
        "Nobody can read hrs_due. Use billable_hours for it throughout.",
        python_check("""
            from parking import gate, tariff
            assert tariff.billable_hours(61) == 2 and tariff.charge("car", 61) == 480
            assert gate.receipt("X", 10) == "X: 0 h"
            assert not hasattr(tariff, "hrs_due") and not hasattr(gate, "hrs_due")
            """),
        [("parking/tariff.py", "hrs_due", "billable_hours"), ("parking/gate.py", "hrs_due", "billable_hours")],
    ),
    Question(
        "invalid-version",
        "semver==3.0.2",
        "Which exception type does Version.parse raise for a string that is not a valid version?",
        "ValueError",
        "ValueError.",
    ),
    Edit(
        "default-separator",
        "inflection==0.5.1",
        "parameterize should use an underscore as its default separator.",
        python_check("""
            from inflection import dasherize, parameterize
            assert parameterize("Red Apple Pie") == "red_apple_pie"
            assert parameterize("Red Apple", "-") == "red-apple" and dasherize("a_b") == "a-b"
            """),
        [("inflection/__init__.py", "separator: str = '-'", "separator: str = '_'")],
    ),
    Question(
        "streaming-stop",
        "xmltodict==0.13.0",
        "Which exception is raised when the item callback returns a false value in streaming mode?",
        "ParsingInterrupted",
        "ParsingInterrupted.",
    ),
    Edit(
        "winner-on-top",
        QUIZ,
        "ranking puts the player with the fewest points first, but the winner belongs on top",
        node_check("""
            const { ranking, percent } = require('./src/scores');
            const ranked = ranking([{ points: 2 }, { points: 30 }, { points: 7 }]);
            assert.deepEqual(ranked.map((score) => score.points), [30, 7, 2]);
            assert.equal(percent(1, 3), 33);
            """),
        [("src/scores.js", "a.points - b.points", "b.points - a.points")],
    ),
    Question(
        "free-minutes",
        PARKING,
        "For how many minutes can I park without paying? Just tell me, no edits.",
        "17|seventeen",
        "17 minutes.",
    ),
    Edit(
        "plate-spaces-zh",
        PARKING,
        "clean_plate 还应该去掉车牌里的所有空格，请修改。",
        python_check("""
            from parking.plates import clean_plate, is_foreign
            assert clean_plate(" nl 12 ab ") == "NL12AB"
            assert is_foreign("DE1") and not is_foreign("NL1")
            """),
        [("parking/plates.py", ".upper()", '.upper().replace(" ", "")')],
    ),
    Question(
        "force-colour-de",
        "termcolor==2.4.0",
        "Welche Umgebungsvariable erzwingt in _can_do_colour die farbige Ausgabe?",
        "FORCE_COLOR",
        "FORCE_COLOR.",
    ),
    Edit(
        "lost-ticket",
        PARKING,
        "Put a new function lost_ticket_fee(days) in parking/tariff.py. It is DAILY_CAP_CENTS for each day.",
        python_check("""
            from parking.tariff import charge, lost_ticket_fee
            assert (lost_ticket_fee(1), lost_ticket_fee(3)) == (1900, 5700)
            assert charge("van", 61) == 770
            """),
        [
            (
                "parking/tariff.py",
                "def charge",
                "def lost_ticket_fee(n):\n    return n * DAILY_CAP_CENTS\n\n\ndef charge",
            )
        ],
    ),
]
