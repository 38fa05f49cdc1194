"""Open edX's own code makes the launch, publishes the keys, and gives and checks the tokens.

Its roster and its gradebook need the whole LMS, so those services are still the small platform's.
"""

import warnings
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.lms.canvas import Canvas
from tests.support.lms.platform import LEARNER, Reply, posting_page, signing_key


@cache
def _library():
    """Imported late, since Django takes a second or two."""
    with warnings.catch_warnings(action="ignore"):  # it uses modules that Python has deprecated
        import django
        from django.conf import settings

        settings.configure(PLATFORM_NAME="Open edX", TIME_ZONE=None)
        django.setup()
        from lti_consumer.data import Lti1p3LaunchData
        from lti_consumer.lti_1p3.consumer import LtiAdvantageConsumer

    return LtiAdvantageConsumer, Lti1p3LaunchData


class OpenEdx(Canvas):
    kind, issuer, course_id = None, "https://courses.example.edu", "course-v1:Uni+CS1440+2031"

    def _consumer(self):
        launch = f"{self.tool}/lti/launch"
        return _library()[0](
            iss=self.issuer,
            lti_oidc_url=f"{self.tool}/lti/login",
            lti_launch_url=launch,
            client_id=self.client_id,
            deployment_id=self.deployment,
            rsa_key=signing_key("edx").private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
            rsa_key_id="edx",
            redirect_uris=[launch],
            tool_keyset_url=f"{self.tool}/lti/jwks",
        )

    def begin(self, member):
        launch = _library()[1](user_id=member.id, user_role="student", config_id="1", resource_link_id=self.link_id)
        return dict(parse_qsl(urlsplit(self._consumer().prepare_preflight_url(launch)).query))

    def keys(self, request):
        return Reply(self._consumer().get_public_keyset())

    def authorize(self, request):
        consumer, member = self._consumer(), self.members[request.fields["login_hint"]]
        role = "student" if LEARNER in member.roles else "instructor"
        consumer.set_user_data(member.id, role, member.name, member.email, member.login)
        consumer.set_resource_link_claim(self.link_id)
        consumer.set_context_claim(self.course_id, context_title=self.context["title"])
        consumer.enable_ags(self.address(self.columns_path), allow_programmatic_grade_interaction=True)
        consumer.enable_nrps(self.address(self.roster_path))
        return Reply(posting_page(request.fields["redirect_uri"], consumer.generate_launch_request(request.fields)))

    def token(self, request):
        return Reply(self._consumer().access_token(request.fields))

    def allows(self, token, scope):
        return self._consumer().check_token(token, [scope])

    def own_member_fields(self, member, request):
        return {}
