"""Sending mail through the course's SMTP relay."""

import re
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from agent_sdk.core.text import one_line
from server.config import Config
from server.course.errors import Refusal
from server.wire.steps import by_command

_ADDRESS = re.compile(r"[\w.+'%-]+@[\w-]+(\.[\w-]+)*")
_SECONDS = 15


def is_address(text: str) -> bool:
    """Exactly one plain address, so that a roster's cell can't add a recipient."""
    return _ADDRESS.fullmatch(text) is not None


def check_mail(config: Config) -> None:
    needed = {
        "ARENA_SMTP_HOST": config.smtp_host,
        "ARENA_SMTP_FROM": config.smtp_from,
        "ARENA_PUBLIC_URL": config.public_url,
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise Refusal(
            f"this server sends no mail, as it was started without {', '.join(missing)}; "
            f"staff can hand out new tokens themselves{by_command('admin token reissue')}",
            code="no-mail",
        )


def cause_of(error: OSError | UnicodeError) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        error = smtplib.SMTPResponseException(*next(iter(error.recipients.values())))
    if isinstance(error, smtplib.SMTPResponseException):
        said = error.smtp_error
        return one_line(f"{error.smtp_code} {said.decode(errors='replace') if isinstance(said, bytes) else said}", 200)
    return one_line(str(error), 200)


@contextmanager
def relay(config: Config) -> Iterator[smtplib.SMTP]:
    """A connection that is ready to send. It never falls back to plain text."""
    host, security = str(config.smtp_host), config.smtp_security
    port = config.smtp_port or {"starttls": 587, "tls": 465, "none": 25}[security]
    smtp: smtplib.SMTP | None = None
    try:
        if security == "tls":
            smtp = smtplib.SMTP_SSL(host, port, timeout=_SECONDS, context=ssl.create_default_context())
        else:
            smtp = smtplib.SMTP(host, port, timeout=_SECONDS)
        if security == "starttls":
            smtp.starttls(context=ssl.create_default_context())
        if config.smtp_user:
            smtp.login(config.smtp_user, config.smtp_password.get_secret_value() if config.smtp_password else "")
    except (OSError, UnicodeError) as error:
        if smtp:
            smtp.close()
        raise Refusal(
            f"can't use the mail relay {host}:{port} ({cause_of(error)}); check the server's ARENA_SMTP_ settings",
            code="relay",
        ) from None
    with closing(smtp):
        yield smtp
        with suppress(OSError):  # the mail has been taken
            smtp.quit()


def letter(config: Config, to: str, subject: str, text: str) -> EmailMessage:
    message, sender = EmailMessage(), str(config.smtp_from)
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=parseaddr(sender)[1].rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text, cte="7bit" if text.isascii() else "quoted-printable")  # 7bit keeps a link on one line
    return message
