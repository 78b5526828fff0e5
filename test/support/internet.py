"""Stands in for Amazon's certificate store and for X, as an HTTPS proxy on loopback.

It connects to nothing. The product is not told: it follows the usual environment variables.
"""

import base64
import datetime
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

PEM = serialization.Encoding.PEM


class Identity:
    """A key and its certificate. With no issuer, it is an authority."""

    def __init__(self, *hosts, issuer=None, days=1):
        self.key = rsa.generate_private_key(65537, 2048)
        now = datetime.datetime.now(datetime.timezone.utc)
        self.name = x509.Name.from_rfc4514_string(f"CN={hosts[0]}")
        signer, authority = issuer or self, issuer is None
        usage = x509.KeyUsage(
            True, False, not authority, False, False, authority, authority, False, False
        )
        extensions = [
            (x509.BasicConstraints(authority, None), True),
            (usage, True),
            (x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.key.public_key()), False),
        ]
        if issuer:
            extensions.append((x509.SubjectAlternativeName(map(x509.DNSName, hosts)), False))
        builder = x509.CertificateBuilder(
            *(signer.name, self.name, self.key.public_key(), x509.random_serial_number()),
            *(now - datetime.timedelta(2), now + datetime.timedelta(days)),
        )
        for extension, critical in extensions:
            builder = builder.add_extension(extension, critical)
        self.pem = builder.sign(signer.key, hashes.SHA256()).public_bytes(PEM)

    def sign(self, body):
        return base64.b64encode(self.key.sign(body, padding.PKCS1v15(), hashes.SHA256())).decode()


class Internet(ThreadingHTTPServer):
    def __init__(self, folder, monkeypatch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authority = Identity("authority.test")
        self.files, self.requests = {}, []
        self.answers = {
            "/2/media/upload": (200, {"data": {"id": "71"}}, {}),
            "/2/tweets": (201, {"data": {"id": "72", "text": ""}}, {}),
        }
        site = Identity("s3.amazonaws.com", "api.twitter.com", "api.x.com", issuer=self.authority)
        key = site.key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "site.pem").write_bytes(site.pem + key)
        (folder / "roots.pem").write_bytes(self.authority.pem)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "site.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(folder / "roots.pem"))
        for name, value in (
            ("https_proxy", f"http://127.0.0.1:{self.server_port}"),
            ("no_proxy", "127.0.0.1"),
        ):
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def signer(self, name, host="echo-api.amazon.com", **options):
        signer = Identity(host, **{"issuer": self.authority} | options)
        signer.url, self.files[f"/{name}"] = f"https://s3.amazonaws.com/{name}", signer.pem
        return signer


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        self.server.requests.append((self.path, None, None))
        self._answer(
            200 if self.path in self.server.files else 404,
            self.server.files.get(self.path, b""),
            {},
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, body, self.headers["Authorization"]))
        status, answer, headers = self.server.answers[self.path]
        if status:
            self._answer(status, json.dumps(answer).encode(), headers)

    def _answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
