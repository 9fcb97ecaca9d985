"""A private certificate authority, which puts the tests' own HTTP servers behind TLS."""

import contextlib
import ssl
import subprocess


def openssl(*arguments, cwd):
    subprocess.run(["openssl", *arguments], cwd=cwd, check=True, capture_output=True)


class Authority:
    """No client trusts it unless it is given `file`."""

    def __init__(self, scratch):
        new = ("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        openssl(*new, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem", cwd=scratch)
        openssl(
            *(*new, "-subj", "/CN=lake", "-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", "server.key", "-out", "server.pem"),
            cwd=scratch,
        )
        self.file = str(scratch / "ca.pem")
        self.options = {"headrace.http.ca-file": self.file}
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(scratch / "server.pem", scratch / "server.key")

    def secure(self, proxy):
        """Makes a `Proxy` speak only TLS from now on, and returns its new URL."""

        def serve_over_tls(connection, address, serve=proxy.finish_request):
            with (
                contextlib.suppress(ssl.SSLError, ConnectionError),  # A client has refused us.
                self._context.wrap_socket(connection, server_side=True) as secured,
            ):
                serve(secured, address)

        proxy.finish_request = serve_over_tls
        proxy.url = proxy.url.replace("http:", "https:")
        return proxy.url
