"""The real program on a real pseudo-terminal, read through a terminal emulator."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

_BRACKETED_PASTE = 2004 << 5  # as pyte numbers private modes


class Terminal:
    def __init__(self, command, cwd, env, columns=90, rows=24):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self.screen.write_process_input = self.send  # answers the editor's question about the cursor
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self._lines = None  # slow to work out, so kept until more output comes
        self.process = subprocess.Popen(command, cwd=cwd, env=env, preexec_fn=lambda: os.login_tty(slave))
        os.close(slave)

    def read(self, seconds=0.02):
        with contextlib.suppress(OSError):
            if select.select([self._master], [], [], seconds)[0]:
                return os.read(self._master, 1 << 16)
        return b""

    def pump(self, seconds=0.02):
        if data := self.read(seconds):
            self.raw += data
            self._stream.feed(data)
            self._lines = None
        return data

    @property
    def lines(self):
        if self._lines is None:
            screen, columns = self.screen, range(self.screen.columns)
            rows = [*screen.history.top, *(screen.buffer[y] for y in range(screen.lines))]
            self._lines = ["".join(row[x].data for x in columns).rstrip() for row in rows]
        return self._lines

    @property
    def _from_cursor(self):
        return self.lines[self.screen.cursor.y - self.screen.lines :]

    @property
    def text(self):
        return "\n".join(self.lines)

    def until(self, holds, seconds=60):
        deadline = time.monotonic() + seconds
        while not holds():
            assert time.monotonic() < deadline, self.text
            self.pump()

    def wait(self, text, times=1):
        self.until(lambda: self.text.count(text) >= times)

    def send(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self._master, data) :]

    def at_prompt(self):
        """Whether the REPL has an empty prompt and nothing to do."""
        line, *below = self._from_cursor
        is_drawn = not self.screen.cursor.hidden  # half a redraw may have emptied the line, and not yet the status
        return is_drawn and self.is_editing and line.strip() == "›" and any("/help" in status for status in below)

    @property
    def is_editing(self):
        return not termios.tcgetattr(self._master)[3] & termios.ICANON

    @property
    def is_restored(self):
        echoes = termios.tcgetattr(self._master)[3] & termios.ECHO
        return bool(echoes) and not self.is_editing and _BRACKETED_PASTE not in self.screen.mode

    def paste(self, text, marked=True):
        """As a terminal pastes: one that can marks the text, if the program has asked for that."""
        is_marked = marked and _BRACKETED_PASTE in self.screen.mode
        text = text.replace("\n", "\r")
        self.send(f"\x1b[200~{text}\x1b[201~" if is_marked else text)

    def answer(self, text, question="[y/N]"):
        """Type at a question that is open, not at the record of an earlier one."""
        self.until(lambda: self.current_line.endswith("[y/N]") and question in self.current_line)
        asked = self.text.count("[y/N]")
        self.send(text + "\r")
        self.until(lambda: not self.current_line.endswith("[y/N]") or self.text.count("[y/N]") > asked)

    @property
    def current_line(self):
        return self._from_cursor[0]

    def enter(self, text):
        """Type a message at the REPL's prompt."""
        self.until(self.at_prompt)
        self.send(text)
        self.until(lambda: self._shows_end_of(text))
        self.send("\r")

    def _shows_end_of(self, text):
        """Leaving the empty prompt is no proof that keys were read: half a redraw looks like that too."""
        typed = self.current_line.removeprefix("›").strip()
        return bool(typed) and text.rstrip().endswith(typed)

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        while self.pump(0):
            pass
        return self.process.returncode

    def hang_up(self):
        """As when the terminal's window is closed."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._master)
        self.process.wait(30)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
