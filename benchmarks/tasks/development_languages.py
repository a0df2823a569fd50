"""Tasks to develop on, most of them not in English. Model-written."""

from benchmarks.tasks.development import BLOG, MAILER, SENSOR, SHOP
from benchmarks.tasks.development_more import CHAT, LIBRARY
from benchmarks.tasks.task import Edit, Question, Task, c_check, node_check, python_check

TASKS: list[Task] = [
    Question(
        "de-fine-cap",
        LIBRARY,
        "Wie hoch kann die Strafe für ein verspätetes Buch höchstens werden?",
        fact=r"1\.?150|11[.,]50",
        reference="1150 Cent.",
    ),
    Edit(
        "es-shipping-fee",
        SHOP,
        "Los gastos de envío suben a 5.5 euros.",
        python_check("""
            from shop import cart
            assert cart.shipping(10) == 5.5 and cart.shipping(65) == 0
            """),
        [("shop/settings.py", "4.9", "5.5")],
    ),
    Question(
        "ja-recipients",
        MAILER,
        "1通のメールの宛先は最大で何件ですか",
        fact="40",
        reference="40件です。",
    ),
    Edit(
        "fr-double-space",
        CHAT,
        "initials plante quand le nom contient deux espaces de suite. Tu peux corriger ça ?",
        node_check("""
            const { initials } = require('./lib/names');
            assert.equal(initials('ab  cd'), 'AC');
            assert.equal(initials('ab cd ef'), 'ACE');
            """),
        [("lib/names.js", "split(' ')", "split(/ +/)")],
    ),
    Edit(
        "zh-rename",
        BLOG,
        "把 isAllowed 改名为 mayRequest",
        node_check("""
            const throttle = require('./src/throttle');
            assert(throttle.mayRequest('a') && !throttle.isAllowed);
            const server = require('fs').readFileSync('src/server.js', 'utf8');
            assert(!server.includes('isAllowed') && server.includes('!mayRequest(request'));
            """),
        [("src/throttle.js", "isAllowed", "mayRequest"), ("src/server.js", "isAllowed", "mayRequest")],
    ),
    Edit(
        "pt-add-function",
        SHOP,
        "Adicione em shop/reviews.py uma função best_rating(reviews) que devolve o maior número de estrelas.",
        python_check("""
            from shop.reviews import average_rating, best_rating, newest
            assert best_rating([{"stars": 2}, {"stars": 5}]) == 5
            assert average_rating([{"stars": 2}, {"stars": 5}]) == 3.5
            """),
        [("shop/reviews.py", "def newest", 'best_rating = lambda all: max(one["stars"] for one in all)\ndef newest')],
    ),
    Edit(
        "ru-sync-byte",
        SENSOR,
        "Первый байт кадра теперь 0xA5, а не 0xB7.",
        c_check(
            "frame.h",
            "frame.c",
            """
            assert(frame_validate((unsigned char[]){0xA5, 1, 1, 0xA5}, 4) == FRAME_OK);
            assert(frame_validate((unsigned char[]){0xB7, 1, 1, 0xB7}, 4) == FRAME_NO_SYNC);
            """,
        ),
        [("frame.c", "0xB7", "0xA5")],
    ),
    Edit(
        "add-coupon",
        SHOP,
        "We need a new coupon, AUTUMN, for 20 percent off.",
        python_check("""
            from shop.pricing import apply_coupon
            assert [apply_coupon(100, code) for code in ("AUTUMN", "SPRING", "STAFF", "WELCOME")] == [80, 83, 65, 88]
            """),
        [("shop/pricing.py", '"STAFF": 35', '"STAFF": 35, "AUTUMN": 20')],
    ),
]
