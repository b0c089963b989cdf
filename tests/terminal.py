"""A command on a pseudo-terminal, with what a person would see of it."""

import os
import subprocess
import termios
import threading

import pyte
from harness import BINARY


class Terminal:
    def __init__(self, service, *arguments, rows=60, columns=100):
        self.screen, self.bytes = pyte.Screen(columns, rows), b""
        own, other = os.openpty()
        termios.tcsetwinsize(other, (rows, columns))
        variables = {**service.variables, "TERM": "xterm"}
        self.process = subprocess.Popen(
            [BINARY, *arguments], env=variables, cwd=service.folder, stdin=other, stdout=other, stderr=other
        )
        os.close(other)
        self.reader = threading.Thread(target=self.read, args=[own], daemon=True)
        self.reader.start()

    def read(self, descriptor):
        stream = pyte.ByteStream(self.screen)
        try:
            while chunk := os.read(descriptor, 65536):
                self.bytes += chunk
                stream.feed(chunk)
        except OSError:
            # Linux reports the other end's closing as an error.
            pass

    @property
    def raw(self):
        return self.bytes.decode(errors="replace")

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def wait(self):
        code = self.process.wait(90)
        self.reader.join(10)
        return code
