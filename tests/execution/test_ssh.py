"""`sftp://` sends its password only to a server whose key is known."""

import json
import socket
import threading

import paramiko
import pytest

from dagwire import Connection
from dagwire._execution.storage import open_storage

KEY = paramiko.ECDSAKey.generate()


class Server(paramiko.ServerInterface):
    def __init__(self):
        self.passwords = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        transport = paramiko.Transport(self.listener.accept()[0])
        transport.add_server_key(KEY)
        transport.start_server(threading.Event(), self)

    def check_auth_password(self, username, password):
        self.passwords.append(password)
        return paramiko.AUTH_FAILED


@pytest.mark.parametrize(
    ("extra", "in_known_hosts", "trusted"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"host_key": f"{KEY.get_name()} {KEY.get_base64()}"}, False, True),
        ({"host_key": paramiko.ECDSAKey.generate().get_base64()}, True, False),
        ({"no_host_key_check": "true"}, False, True),
    ],
)
def test_the_password_goes_only_to_a_known_host(
    extra, in_known_hosts, trusted, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    server = Server()
    if in_known_hosts:
        (tmp_path / ".ssh").mkdir()
        line = f"[127.0.0.1]:{server.port} {KEY.get_name()} {KEY.get_base64()}\n"
        (tmp_path / ".ssh/known_hosts").write_text(line)
    extra = json.dumps({**extra, "look_for_keys": False, "allow_agent": False})
    fields = {"login": "me", "password": "hunter22", "port": server.port, "extra": extra}
    connection = Connection("files", "sftp", "127.0.0.1", **fields)
    with server.listener, pytest.raises(paramiko.SSHException) as caught:
        open_storage("sftp://127.0.0.1/data", connection).exists()
    assert server.passwords == ["hunter22"] * trusted
    assert ("is not the one that is known" in str(caught.value)) != trusted


def test_a_connection_is_not_used_for_another_host():
    with pytest.raises(ValueError, match="is for 'localhost'"):
        open_storage("sftp://127.0.0.1/data", Connection("files", "sftp", "localhost"))
