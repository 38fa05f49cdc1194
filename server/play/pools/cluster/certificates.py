"""Making a cluster's certificates."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from agent_sdk.core.errors import UsageError
from server.play.pools.cluster.security import Role

_AUTHORITY = "AdX Arena cluster"
_LIFE = timedelta(days=5 * 365)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _certificate(subject: str, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey) -> bytes:
    authority, now = key is signer, datetime.now(UTC)
    unused = (
        "content_commitment",
        "key_encipherment",
        "data_encipherment",
        "key_agreement",
        "encipher_only",
        "decipher_only",
    )
    usage = x509.KeyUsage(
        digital_signature=True, key_cert_sign=authority, crl_sign=authority, **dict.fromkeys(unused, False)
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(_name(subject))
        .issuer_name(_name(_AUTHORITY))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFE)
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        # Python 3.13 refuses a chain without these two.
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def make_certificates(folder: Path) -> list[Path]:
    """An authority, and a key and certificate for each role. The authority's key is thrown away."""
    authority = ec.generate_private_key(ec.SECP256R1())
    contents = {folder / "ca.pem": _certificate(_AUTHORITY, authority, authority)}
    for role in get_args(Role):
        key = ec.generate_private_key(ec.SECP256R1())
        private = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        contents[folder / f"{role}.pem"] = private + _certificate(role, key, authority)
    if existing := next((path for path in contents if path.exists()), None):
        raise UsageError(f"{existing} already exists; new certificates need an empty folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, content in contents.items():
        path.touch(mode=0o600)
        path.write_bytes(content)
    return list(contents)
