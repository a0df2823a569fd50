"""Secrets that are known by their place: on a command line, in SQL, or in a cookie."""

import random
import subprocess
import sys

import pytest

from copilot.masking.masker import PLACEHOLDER, Masker
from tests.made_up import characters

rng = random.Random(0)
VALUE, HEX = characters(rng, 24), characters(rng, 32, "0123456789abcdef")


def shape(text):
    return PLACEHOLDER.sub("•", Masker().apart().mask(text))


@pytest.mark.parametrize("password", [VALUE, "hunter22", "Tr0ub4dor!"], ids=["random", "weak", "marks"])
@pytest.mark.parametrize(
    "line",
    [
        "mysql -u root -p• shop",
        "/usr/bin/mysqldump -uroot -p'•' shop | gzip",
        'mariadb-dump -h db \\\n  -p"•" shop',
        'mysql -e "select 1; select 2" -p•',
        'os.system("mysql -p•")',
        '{"command": "cd /\\nmysql -p\\"•\\"\\nls"}',
        'test: ["CMD", "mysqladmin", "ping", "-p•"]',
        'run([\n    "mongodump",\n    "-p",\n    "•",\n])',
        "tool --password=• --verbose",
        "sshpass -p • ssh -p 2222 host",
        'run(["sshpass", "-p", "•", "ssh"])',
        "redis-cli -h cache -a • ping",
        "docker login -u me -p • registry.test",
        "az login --password •",
        "sqlcmd -S db -U sa -P '•'",
        "ldapsearch -x -D cn=admin -w •",
        "7z a -p• out.7z",
        "unzip -P • in.zip",
        "smbclient //host/share -U me%•",
        "curl -s -u 'admin:•' https://host.test",
        "openssl rsa -passin pass:• -in a",
        "openssl enc -aes256 -k •",
        "sqlplus app/•@db",
        "CREATE USER 'app'@'%' IDENTIFIED BY '•';",
        "alter user app identified with mysql_native_password by '•';",
        'grant all on shop.* to app\n  identified by "•";',
        "CREATE USER app IDENTIFIED VIA ed25519 USING PASSWORD('•');",
        "ALTER ROLE app WITH PASSWORD '•';",
        "create role app login encrypted password '•' valid until 'infinity';",
        "cursor.execute(\"CREATE USER app PASSWORD '•'\")",
        "query('ALTER USER app WITH PASSWORD \\'•\\'')",
        "CREATE LOGIN app WITH PASSWORD = N'•';",
        "CREATE USER app PASSWORD='•';",
        "SET PASSWORD FOR 'app'@'%' = PASSWORD('•');",
        "CHANGE MASTER TO MASTER_USER='copy', MASTER_PASSWORD='•';",
        "CREATE USER MAPPING FOR me SERVER far OPTIONS (user 'me', password '•');",
    ],
)
def test_a_password_is_known_by_its_place(line, password):
    assert shape(line.replace("•", password)) == line


@pytest.mark.parametrize(
    ("line", "password"),
    [
        ("mysql -p• shop", "sunshine"),
        ("mysql -p'•' shop", "a b;c&d9"),
        ("CREATE USER app IDENTIFIED BY •;", "hunter22"),
        ("ALTER USER app PASSWORD '•';", "it''s; mine"),
    ],
)
def test_such_a_password_is_masked_whole(line, password):
    assert shape(line.replace("•", password)) == line


@pytest.mark.parametrize("value", [VALUE, HEX, f"s%3A{VALUE}.{HEX}", f"admin|1700000000|{VALUE}=="], ids=range(4))
@pytest.mark.parametrize(
    "line",
    [
        "Cookie: sessionid=•",
        "> cookie: theme=dark; connect.sid=•; _app=•\r\n",
        "Set-Cookie: JSESSIONID=•; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly",
        'Set-Cookie: id="•"; Secure',
        "curl -H 'Cookie: a=1; PHPSESSID=•' https://host.test",
        "curl https://host.test \\\n  -b 'a=1; sid=•'",
        "curl --cookie sid=• https://host.test",
        '{"Cookie": "sid=•", "Accept": "*/*"}',
        "'set-cookie': [ 'sid=•; Path=/' ]",
        '{"name": "Cookie", "value": "sid=•"}',
        'headers["Cookie"] = "sid=•"',
        'request.Header.Set("Cookie", "sid=•")',
        '"GET / HTTP/1.1\\r\\nCookie: sid=•\\r\\n"',
    ],
)
def test_a_random_cookie_is_masked(line, value):
    assert shape(line.replace("•", value)) == line


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -p shop2024",
        'mysql -p$MYSQL_PWD; mysql -p"${DB_PASSWORD}"; mysql -p{password}; mysql -pPASSWORD; mysql -p<password>',
        'run("mysql -p" + password + " shop")',
        'run(["mongo", "-p", password2])',
        "docker run --name mysql -p3306:3306 mysql",
        "mysql shop | tar -pxvf -",
        "find . -name mysql -print0",
        "cc -I/usr/include/mysql -pipe",
        "The redis-cli -a option takes a password.",
        "usage: tool [--password=PASSWORD] [--password=value]",
        "# each row is identified by 'row_id2'",
        "CREATE USER app IDENTIFIED BY RANDOM PASSWORD;",
        "CREATE USER app IDENTIFIED BY '%s'; ALTER USER app WITH PASSWORD '{password}';",
        '"CREATE USER app IDENTIFIED BY \'" + password + "\'"',
        "ALTER USER app WITH PASSWORD 'password';",
        "# create user first\nlogin(password='open sesame')",
        "Cookie: theme=dark; locale=en_US; layout=two-columns-with-sidebar; _ga=GA1.2.1827364550.1700000000",
        "Set-Cookie: sid=${sessionId}; Domain=x7k2q9z4.w8j3v5.test",
        'headers = {"Cookie": "sessionid=" + session_id}',
    ],
    ids=lambda text: text[:30],
)
def test_what_only_resembles_one_stays(text):
    assert shape(text) == text


def test_an_edit_beside_such_a_secret_keeps_it():
    masker, text = Masker(), "mysql -psunshine shop\n"
    assert masker.unmask_file(masker.mask(text).replace("shop", "store"), [text]) == "mysql -psunshine store\n"


def test_a_supplied_password_can_be_written_after_an_option():
    masker = Masker()
    placeholder = masker.mask(f"DB_PW={VALUE}", supplied=True).removeprefix("DB_PW=")
    assert masker.unmask_file(f"mysql -p{placeholder}\n", []) == f"mysql -p{VALUE}\n"


def test_an_ordinary_prompt_loads_none_of_these_rules():
    prompt = "Why does mysql refuse to create user accounts? Each is identified by a cookie, or a password."
    program = f"import sys, copilot.masking.masker as m; m.spans_by_rule({prompt.encode()}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {f"copilot.masking.{name}" for name in ("key_blocks", "command_lines", "sql", "cookies")}.isdisjoint(loaded)
