"""Speaking to the course's SMTP relay."""

import re
import smtplib
import socket
import ssl
from contextlib import suppress
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, unquote
from typing import Literal

from agent_sdk.core.text import one_line
from server.config import Config
from server.course.errors import Refusal
from server.wire.steps import by_command

CONNECT_SECONDS = 15.0
ANSWER_SECONDS = 120.0  # a relay may scan a message before it answers

_ADDRESS = re.compile(r"[\w.+'%-]+@[\w-]+(\.[\w-]+)*")


def is_address(text: str) -> bool:
    """Exactly one plain address, so that a roster's cell can't add a recipient."""
    return _ADDRESS.fullmatch(text) is not None


def _sender(config: Config) -> Address:
    """All that stands before the address is the name, though a header would be split at its commas."""
    name, _, address = str(config.smtp_from).strip().removesuffix(">").rpartition("<")
    if not is_address(address):
        raise Refusal("ARENA_SMTP_FROM must be one sender, such as CS 101 <cs101@example.edu>", code="no-mail")
    return Address(unquote(name.strip()), *address.split("@"))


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
    _sender(config)


class MailError(Exception):
    """`later` may pass. `refused` is final for one message, and `unusable` for all. If `unsure`, it may have gone."""

    def __init__(self, kind: Literal["later", "refused", "unusable", "unsure"], reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


def _cause_of(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        said = error.smtp_error
        return one_line(f"{error.smtp_code} {said.decode(errors='replace') if isinstance(said, bytes) else said}", 200)
    return one_line(str(error), 200)


def _is_final(error: Exception) -> bool:
    """Whether trying again is of no use. In SMTP, a code from 400 to 499 says that it may be."""
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code >= 500
    if isinstance(error, smtplib.SMTPServerDisconnected | ssl.SSLEOFError):
        return False
    return isinstance(error, smtplib.SMTPException | ssl.SSLError | UnicodeError)


def _expect_yes(reply: tuple[int, bytes]) -> None:
    if reply[0] // 100 != 2:
        raise smtplib.SMTPResponseException(*reply)


class Relay:
    """One connection, which is kept from message to message. It never falls back to plain text."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._smtp: smtplib.SMTP | None = None
        self._used = False

    def connect(self) -> smtplib.SMTP:
        if self._smtp:
            return self._smtp
        config = self._config
        host, security = str(config.smtp_host), config.smtp_security
        port = config.smtp_port or {"starttls": 587, "tls": 465, "none": 25}[security]
        try:
            if security == "tls":
                self._smtp = smtplib.SMTP_SSL(host, port, timeout=CONNECT_SECONDS, context=ssl.create_default_context())
            else:
                self._smtp = smtplib.SMTP(host, port, timeout=CONNECT_SECONDS)
            smtp, self._used = self._smtp, False
            if smtp.sock:
                smtp.sock.settimeout(ANSWER_SECONDS)
            if security == "starttls":
                smtp.starttls(context=ssl.create_default_context())
            smtp.ehlo_or_helo_if_needed()
            if config.smtp_user:
                smtp.login(config.smtp_user, config.smtp_password.get_secret_value() if config.smtp_password else "")
        except (OSError, UnicodeError) as error:
            self._drop()
            reason = f"can't use the mail relay {host}:{port} ({_cause_of(error)})"
            if _is_final(error):
                raise MailError("unusable", f"{reason}; check the server's ARENA_SMTP_ settings") from None
            raise MailError("later", reason) from None
        return smtp

    def send(self, to: str, subject: str, text: str) -> None:
        """It takes SMTP's three steps itself, because what a failure means depends on the step."""
        smtp, sender = self.connect(), _sender(self._config)
        message = _message(sender, to, subject, text)
        utf8 = not (to + sender.addr_spec).isascii()
        if utf8 and not smtp.has_extn("smtputf8"):
            raise MailError("refused", "the relay takes only addresses in ASCII")
        used, self._used, step = self._used, True, "sender"
        try:
            _expect_yes(smtp.mail(sender.addr_spec, ["SMTPUTF8"] if utf8 else []))
            step = "recipient"
            _expect_yes(smtp.rcpt(to))
            step = "text"
            _expect_yes(smtp.data(message.as_bytes(policy=policy.SMTPUTF8 if utf8 else policy.SMTP)))
        except OSError as error:
            reason = f"the relay didn't take the mail: {_cause_of(error)}"
            if _is_final(error) and step != "sender":
                try:
                    _expect_yes(smtp.rset())
                except OSError:
                    self._drop()
                raise MailError("refused", reason) from None
            self._drop()
            if step == "text" and not isinstance(error, smtplib.SMTPResponseException):
                unsure = f"the relay didn't confirm the mail ({_cause_of(error)}); if it arrives, its link works"
                raise MailError("unsure", unsure) from None
            # On a used connection, a refusal of the sender may only mean that the connection has had its share.
            raise MailError("unusable" if _is_final(error) and not used else "later", reason) from None

    def close(self) -> None:
        if self._smtp:
            with suppress(OSError):  # the mail has been taken
                self._smtp.quit()
        self._drop()

    def interrupt(self) -> None:
        """From another thread, end the wait for an answer."""
        if (smtp := self._smtp) and (connection := smtp.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _drop(self) -> None:
        if self._smtp:
            self._smtp.close()
        self._smtp = None


def _message(sender: Address, to: str, subject: str, text: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.domain)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text, cte="7bit" if text.isascii() else "quoted-printable")  # 7bit keeps a link on one line
    return message
