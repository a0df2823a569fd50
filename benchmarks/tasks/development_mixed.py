"""Tasks to develop on, in several human and programming languages. Model-written."""

from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

HOTEL = {
    "README.md": "# hotel\n\nBookings for a small hotel.\n",
    "hotel/__init__.py": "",
    "hotel/rates.py": """
        NIGHTLY = {"single": 74, "double": 118, "suite": 263}
        BREAKFAST = 12
        CLEANING_FEE = 35


        def stay_prc(room, nights, breakfast=False):
            total = NIGHTLY[room] * nights + CLEANING_FEE
            if breakfast:
                total += BREAKFAST * nights
            return total
        """,
    "hotel/bookings.py": """
        from hotel.rates import stay_prc

        FREE_CANCELLATION_DAYS = 9


        def overlaps(first, second):
            return first["arrive"] <= second["leave"] and second["arrive"] <= first["leave"]


        def refund(booking, days_before):
            paid = stay_prc(booking["room"], booking["leave"] - booking["arrive"])
            return paid if days_before >= FREE_CANCELLATION_DAYS else paid // 2
        """,
    "hotel/guests.py": """
        def normalise_email(address):
            return address.strip()


        def greeting(guest):
            return f"Dear {guest['name']},"
        """,
}

UPLOADS = {
    "package.json": '{ "name": "uploads", "version": "2.3.0", "main": "src/accept.js" }\n',
    "src/limits.js": """
        module.exports = {
          maxFileMegabytes: 48,
          maxFilesPerBatch: 12,
          thumbnailWidth: 320,
        };
        """,
    "src/accept.js": """
        const limits = require('./limits');
        const { extensionOf } = require('./names');

        const ALLOWED = ['png', 'jpg', 'gif'];

        function accept(file) {
          if (!ALLOWED.includes(extensionOf(file.name))) {
            return { status: 415, reason: 'BAD_KIND' };
          }
          if (file.bytes > limits.maxFileMegabytes * 1024 * 1024) {
            return { status: 413, reason: 'TOO_HEAVY' };
          }
          return { status: 201 };
        }

        module.exports = { accept };
        """,
    "src/names.js": """
        function extensionOf(name) {
          return name.split('.')[1].toLowerCase();
        }

        function safeName(name) {
          return name.replace(/[^a-z0-9.]/gi, '_');
        }

        module.exports = { extensionOf, safeName };
        """,
}

RING = {
    "ring.h": """
        #define RING_SLOTS 24
        #define RING_ERR_EMPTY -61
        #define RING_ERR_FULL -62

        struct ring { int items[RING_SLOTS]; int head; int count; };

        int ring_push(struct ring *r, int value);
        int ring_pop(struct ring *r, int *value);
        int clamp(int value, int low, int high);
        """,
    "ring.c": """
        #include "ring.h"

        int ring_push(struct ring *r, int value) {
            if (r->count == RING_SLOTS) return RING_ERR_FULL;
            r->items[(r->head + r->count++) % RING_SLOTS] = value;
            return 0;
        }

        int ring_pop(struct ring *r, int *value) {
            if (r->count == 0) return RING_ERR_EMPTY;
            *value = r->items[r->head];
            r->head = (r->head + 1) % RING_SLOTS;
            r->count--;
            return 0;
        }

        int clamp(int value, int low, int high) {
            if (value < low) return low;
            if (value > high) return low;
            return value;
        }
        """,
}

CACHE = {
    "go.mod": "module example.test/cache\n\ngo 1.22\n",
    "sweep.go": """
        package cache

        import "time"

        const sweepInterval = 85 * time.Second

        // startJanitor removes expired entries in the background.
        func (s *Store) startJanitor() {
            for range time.Tick(sweepInterval) {
                s.dropExpired(time.Now())
            }
        }
        """,
    "store.go": """
        package cache

        import "time"

        const defaultLifetime = 10 * time.Minute

        type Store struct{ expiry map[string]time.Time }

        func (s *Store) dropExpired(now time.Time) {
            for key, when := range s.expiry {
                if when.Before(now) {
                    delete(s.expiry, key)
                }
            }
        }
        """,
}

TASKS: list[Task] = [
    Question("mixed-1", HOTEL, "What does one night in a suite cost, without any fees?", "263", "263."),
    Edit(
        "mixed-2",
        HOTEL,
        "A guest who arrives on the day another one leaves is rejected: overlaps says that the two bookings clash.",
        python_check("""
            from hotel.bookings import overlaps, refund
            stay = lambda arrive, leave: {"arrive": arrive, "leave": leave, "room": "single"}
            assert not overlaps(stay(1, 4), stay(4, 6)) and not overlaps(stay(4, 6), stay(1, 4))
            assert overlaps(stay(1, 5), stay(4, 6)) and overlaps(stay(2, 3), stay(1, 6))
            assert refund(stay(1, 3), 9) == 183
            """),
        [("hotel/bookings.py", "<=", "<")],
    ),
    Question(
        "mixed-3",
        UPLOADS,
        "¿Qué valor de reason devuelve accept cuando el archivo es demasiado grande?",
        "TOO_HEAVY",
        "TOO_HEAVY.",
    ),
    Edit(
        "mixed-4",
        UPLOADS,
        "Les fichiers webp doivent aussi être acceptés. Ajoute cette extension dans src/accept.js.",
        node_check("""
            const { accept } = require('./src/accept');
            for (const kind of ['webp', 'png', 'jpg', 'gif'])
              assert.equal(accept({ name: 'a.' + kind, bytes: 1 }).status, 201);
            assert.equal(accept({ name: 'a.exe', bytes: 1 }).status, 415);
            assert.equal(accept({ name: 'a.webp', bytes: 1e9 }).status, 413);
            """),
        [("src/accept.js", "'gif'", "'gif', 'webp'")],
    ),
    Question("mixed-5", RING, "which number does ring_pop return if there's nothing in the buffer", "61", "-61."),
    Edit(
        "mixed-6",
        RING,
        "clamp(50, 0, 10) liefert 0 statt 10. Bitte beheben.",
        c_check(
            "ring.h",
            "ring.c",
            """
            struct ring r = {0}; int value;
            assert(clamp(50, 0, 10) == 10 && clamp(-5, 0, 10) == 0 && clamp(7, 0, 10) == 7);
            assert(ring_push(&r, 3) == 0 && ring_pop(&r, &value) == 0 && value == 3);
            """,
        ),
        [("ring.c", "> high) return low", "> high) return high")],
    ),
    Question("mixed-7", CACHE, "startJanitor 每隔多少秒运行一次？", "85", "每 85 秒。"),
    Edit(
        "mixed-8",
        HOTEL,
        "stay_prc should be spelled out as stay_price, in its callers too.",
        python_check("""
            from hotel import bookings, rates
            assert rates.stay_price("double", 2, True) == 295
            assert bookings.refund({"arrive": 1, "leave": 3, "room": "single"}, 0) == 91
            assert not hasattr(rates, "stay_prc") and not hasattr(bookings, "stay_prc")
            """),
        [("hotel/rates.py", "stay_prc", "stay_price"), ("hotel/bookings.py", "stay_prc", "stay_price")],
    ),
    Question(
        "mixed-9",
        "idna==3.7",
        "Which exception class does check_hyphen_ok raise for a label that starts with a hyphen?",
        "IDNAError",
        "IDNAError.",
    ),
    Edit(
        "mixed-10",
        "backoff==2.2.1",
        "The expo wait generator should use a base of 3 unless it is told otherwise.",
        python_check("""
            from backoff._wait_gen import expo, fibo
            def first(waits): next(waits); return [next(waits) for _ in range(4)]
            assert first(expo()) == [1, 3, 9, 27] and first(expo(2)) == [1, 2, 4, 8]
            assert first(expo(max_value=5)) == [1, 3, 5, 5] and first(fibo()) == [1, 1, 2, 3]
            """),
        [("backoff/_wait_gen.py", "base: float = 2", "base: float = 3")],
    ),
    Question(
        "mixed-11",
        "tabulate==0.9.0",
        "Is there a constant for the minimum padding of a column's header? Tell me its name.",
        "MIN_PADDING",
        "MIN_PADDING.",
    ),
    Edit(
        "mixed-12",
        UPLOADS,
        "extensionOf('holiday.2024.png') gives '2024', but I expect 'png'",
        node_check("""
            const { extensionOf, safeName } = require('./src/names');
            assert.equal(extensionOf('holiday.2024.png'), 'png');
            assert.equal(extensionOf('a.b.c.JPG'), 'jpg');
            assert.equal(extensionOf('a.gif'), 'gif');
            assert.equal(safeName('a b.png'), 'a_b.png');
            """),
        [("src/names.js", "[1]", ".pop()")],
    ),
    Question(
        "mixed-13",
        HOTEL,
        "Up to how many days before arrival can I cancel and still get a full refund? Don't change anything.",
        "9|nine",
        "9 days.",
    ),
    Edit(
        "mixed-14",
        HOTEL,
        "normalise_email が小文字にも変換するように修正してください。",
        python_check("""
            from hotel.guests import greeting, normalise_email
            assert normalise_email("  Some.One@Example.TEST ") == "some.one@example.test"
            assert greeting({"name": "X"}) == "Dear X,"
            """),
        [("hotel/guests.py", ".strip()", ".strip().lower()")],
    ),
    Question(
        "mixed-15",
        "schedule==1.2.2",
        "Что должна вернуть функция задания, чтобы Scheduler._run_job снял его с расписания?",
        "CancelJob",
        "CancelJob.",
    ),
    Edit(
        "mixed-16",
        HOTEL,
        "I need a function tourist_tax(guests, nights) in hotel/rates.py. The tax is 3 for each guest and night.",
        python_check("""
            from hotel.rates import stay_prc, tourist_tax
            assert (tourist_tax(2, 5), tourist_tax(1, 1), tourist_tax(0, 4)) == (30, 3, 0)
            assert stay_prc("single", 2) == 183
            """),
        [
            (
                "hotel/rates.py",
                "    return total\n",
                "    return total\n\n\ndef tourist_tax(g, n):\n    return 3 * g * n\n",
            )
        ],
    ),
]
