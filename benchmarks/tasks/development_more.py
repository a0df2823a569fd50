"""More tasks to develop on. Model-written."""

from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

LIBRARY = {
    "README.md": "# library\n\nLoans and fines for a village library.\n",
    "library/__init__.py": "",
    "library/dates.py": """
        from datetime import timedelta


        def days_btw(first, second):
            return (second - first).days


        def due_date(borrowed, weeks=3):
            return borrowed + timedelta(weeks=weeks)
        """,
    "library/fines.py": """
        from library.dates import days_btw

        CENTS_PER_DAY = 20
        CAP_CENTS = 1150


        def fine(due, returned):
            late = max(days_btw(due, returned), 0)
            return min(late * CENTS_PER_DAY, CAP_CENTS)
        """,
    "library/members.py": """
        LOAN_LIMITS = {"child": 6, "adult": 14, "teacher": 27}


        def may_borrow(member):
            return len(member["loans"]) < LOAN_LIMITS[member["kind"]]
        """,
}

CHAT = {
    "package.json": '{ "name": "chat", "version": "0.4.1", "main": "lib/room.js" }\n',
    "lib/room.js": """
        const { initials } = require('./names');
        const { remember } = require('./history');

        function post(room, user, text) {
          if (room.muted.includes(user)) {
            return { ok: false, code: 'E_HUSHED' };
          }
          if (!text.trim()) {
            return { ok: false, code: 'E_BLANK' };
          }
          remember(room.history, { from: initials(user), text });
          return { ok: true };
        }

        module.exports = { post };
        """,
    "lib/history.js": """
        const KEPT = 200;
        const PREVIEW_LENGTH = 200;

        function remember(history, message) {
          history.push(message);
          if (history.length > KEPT) history.shift();
        }

        function preview(message) {
          return message.text.slice(0, PREVIEW_LENGTH);
        }

        module.exports = { remember, preview };
        """,
    "lib/names.js": """
        function initials(name) {
          return name.split(' ').map((word) => word[0].toUpperCase()).join('');
        }

        module.exports = { initials };
        """,
}

CALENDAR = {
    "Makefile": "cal: main.c date.c\n\t$(CC) -o $@ $^\n",
    "date.h": """
        #ifndef DATE_H
        #define DATE_H

        int is_leap(int year);
        int days_in_month(int year, int month);

        #endif
        """,
    "date.c": """
        #include "date.h"

        int is_leap(int year)
        {
            return year % 4 == 0;
        }

        /* month runs from 1 to 12 */
        int days_in_month(int year, int month)
        {
            static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
            return month == 2 && is_leap(year) ? 29 : days[month - 1];
        }
        """,
    "main.c": """
        #include <stdio.h>
        #include <stdlib.h>
        #include "date.h"

        int main(int argc, char **argv)
        {
            if (argc != 2)
                return 2;
            for (int month = 1; month <= 12; month++)
                printf("%d\\n", days_in_month(atoi(argv[1]), month));
            return 0;
        }
        """,
}

TASKS: list[Task] = [
    Question(
        "more-1",
        LIBRARY,
        "How many books can a teacher have on loan at once?",
        fact="27",
        reference="27.",
    ),
    Edit(
        "more-2",
        CALENDAR,
        "is_leap says 1900 is a leap year. Century years only count when they divide by 400, could you correct it?",
        c_check(
            "date.h",
            "date.c",
            """
            assert(!is_leap(1900) && !is_leap(2100) && !is_leap(2023) && is_leap(2000) && is_leap(2024));
            assert(days_in_month(1900, 2) == 28 && days_in_month(2024, 2) == 29);
            """,
        ),
        [("date.c", "year % 4 == 0", "year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)")],
    ),
    Question(
        "more-3",
        CHAT,
        "In lib/room.js, what error code does a muted user get back?",
        fact="E_HUSHED",
        reference="E_HUSHED.",
    ),
    Edit(
        "more-4",
        CHAT,
        "rooms should keep the last 500 messages in their history instead of 200",
        node_check("""
            const { remember, preview } = require('./lib/history');
            const history = [];
            for (let i = 0; i < 600; i++) remember(history, i);
            assert.equal(history.length, 500);
            assert.equal(history[0], 100);
            assert.equal(preview({ text: 'x'.repeat(900) }).length, 200);
            """),
        [("lib/history.js", "KEPT = 200", "KEPT = 500")],
    ),
    Question(
        "more-5",
        "python-dotenv==1.0.1",
        "parse_variables finds the placeholders with a precompiled regex. What is the name of that regex?",
        fact="_?posix_variable",
        reference="_posix_variable.",
    ),
    Edit(
        "more-6",
        "colorama==0.4.6",
        "Add an UNDERLINE style (code 4) to AnsiStyle in colorama/ansi.py so I can write Style.UNDERLINE.",
        python_check(r"""
            from colorama import Fore, Style
            assert Style.UNDERLINE == "\033[4m"
            assert (Style.BRIGHT, Style.DIM, Style.NORMAL) == ("\033[1m", "\033[2m", "\033[22m")
            assert (Style.RESET_ALL, Fore.RED) == ("\033[0m", "\033[31m")
            """),
        [("colorama/ansi.py", "    DIM       = 2", "    DIM       = 2\n    UNDERLINE = 4")],
    ),
    Question(
        "more-7",
        "python-slugify==8.0.4",
        "The Cyrillic, German and Greek tables only list lowercase letters. Which function generates the capitals?",
        fact="add_uppercase_char",
        reference="add_uppercase_char, in slugify/special.py.",
    ),
    Edit(
        "more-8",
        LIBRARY,
        "days_btw is a bad name. Call it days_between, and update the code that uses it.",
        python_check("""
            from datetime import date
            from library import dates, fines
            assert dates.days_between(date(2024, 1, 1), date(2024, 1, 4)) == 3
            assert dates.due_date(date(2024, 1, 1)) == date(2024, 1, 22)
            assert fines.fine(date(2024, 1, 1), date(2024, 1, 4)) == 60
            assert not hasattr(dates, "days_btw") and not hasattr(fines, "days_btw")
            """),
        [("library/dates.py", "days_btw", "days_between"), ("library/fines.py", "days_btw", "days_between")],
    ),
]
