"""The real program in a pseudo-terminal, with the screen as a person would see it."""

import os
import signal
import sys
import time

import pexpect
import pyte

ENTER, TAB, UP, CTRL_C, CTRL_D = "\r", "\t", "\x1b[A", "\x03", "\x04"


class Terminal:
    """`home` stands in for the user's own folders."""

    def __init__(self, arguments, folder, home, size=(30, 90), **variables):
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        own = {"HOME": str(home), "XDG_STATE_HOME": str(home), "TERM": "xterm-256color"}
        self.screen = pyte.Screen(size[1], size[0])
        self._stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "rulelang", *arguments],
            cwd=str(folder),
            env={k: v for k, v in (inherited | own | variables).items() if k not in ("COLUMNS", "LINES")},
            dimensions=size,
            encoding="utf-8",
            # Tests that were started in the background inherit an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.screen.write_process_input = self.process.send  # it asks where the cursor is
        self.wait_for_prompt()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def line(self):
        """The line that is being typed, up to the cursor."""
        return self.screen.display[self.screen.cursor.y][: self.screen.cursor.x]

    def wait(self, holds):
        deadline = time.monotonic() + 30
        while self._read() or not holds():
            assert time.monotonic() < deadline, self.text

    def _read(self):
        try:
            self._stream.feed(self.process.read_nonblocking(1 << 16, timeout=0.05))
        except pexpect.TIMEOUT:
            return False
        return True

    def wait_for(self, text):
        self.wait(lambda: text in self.text)

    def wait_for_prompt(self):
        self.wait(lambda: self.line == "> ")

    def type(self, keys):
        self.process.send(keys)

    def enter(self, text, answer):
        self.type(text + ENTER)
        self.wait_for(answer)
        self.wait_for_prompt()

    def colour_of(self, word):
        row = max(number for number, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[row][self.screen.display[row].index(word)].fg

    def status(self):
        """Of the program, once it has ended by itself."""
        self.process.expect(pexpect.EOF, timeout=60)
        return self.process.wait()
