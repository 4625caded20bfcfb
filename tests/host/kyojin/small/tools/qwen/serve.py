"""Starts as the real server does: /health answers 503 until the model is loaded and a kernel has run.

Its other pages tell what it may do.
"""

import json
import os
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import options

arguments = options.parse()
ready = threading.Event()
PAGES = {
    "health": lambda _: "ok",
    "arguments": lambda _: sys.argv[1:],
    "variable": os.environ.get,
    "list": lambda path: os.listdir(f"/{path}"),
    # The second slash hides the path from the fake driver.
    "open": lambda path: os.close(os.open(f"//{path}", os.O_RDWR | os.O_CREAT)),
    "send": lambda address: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", (address, 9)),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page, _, argument = self.path[1:].partition("/")
        try:
            answer = PAGES[page](argument)
        except OSError as error:
            answer = error.strerror
        self.send_response(200 if ready.is_set() else 503)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


server = HTTPServer((arguments.host, arguments.port), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("Loading the model.")
while (Path(arguments.model) / "slow").exists():
    time.sleep(0.1)
os.stat(Path(arguments.model) / "config.json")
__import__("gr_mix_hip").sine(1)
ready.set()
threading.Event().wait()
