"""tenant.py [HOST] - in the lab, sends to that host over TCP, or else receives, for a minute."""
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

PORT = 5001


def drain(connection):
    while connection.recv(1 << 20):
        pass


def receive():
    shown = subprocess.check_output(["ip", "-br", "-4", "address", "show",
                                     os.environ["CROSSTALK_NIC"].split(",")[0]], text=True)
    with socket.create_server(("", PORT)) as server:
        Path(f"{socket.gethostname()}.address").symlink_to(shown.split()[2].split("/")[0])
        while True:
            threading.Thread(target=drain, args=[server.accept()[0]]).start()


def send(host):
    while not Path(f"{host}.address").is_symlink():
        time.sleep(0.05)
    with socket.create_connection((os.readlink(f"{host}.address"), PORT)) as connection:
        while True:
            connection.sendall(bytes(1 << 20))


if __name__ == "__main__":
    signal.alarm(60)
    send(sys.argv[1]) if sys.argv[1:] else receive()
