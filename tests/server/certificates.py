"""Throwaway certificate authorities and server certificates, made with the openssl command."""

import os
import ssl
import subprocess
from pathlib import Path


class Certificates:
    """`ca_file` signed both server certificates; `other_ca_file` signed neither."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ca_file = self._make("ca")
        self.other_ca_file = self._make("other-ca")
        for host in ("localhost", "wrong.invalid"):
            self._make(
                host,
                *("-CA", "ca.pem", "-CAkey", "ca.key"),
                *("-addext", f"subjectAltName=DNS:{host}", "-addext", "basicConstraints=critical,CA:FALSE"),
            )

    def _make(self, name, *options):
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        command += ["-days", "30", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
        # A library path that selects another FreeTDS may hold another OpenSSL too.
        environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
        subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True)
        return self.folder / f"{name}.pem"

    def context(self, wrong_name=False):
        host = "wrong.invalid" if wrong_name else "localhost"
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.maximum_version = ssl.TLSVersion.TLSv1_2  # TDS 7.4 cannot carry 1.3
        context.options |= ssl.OP_NO_TICKET
        context.load_cert_chain(self.folder / f"{host}.pem", self.folder / f"{host}.key")
        return context
