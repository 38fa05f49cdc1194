"""The safety rules that every service of docker-compose.yml must keep, and that Compose accepts it."""

import json
import os
import shutil
import subprocess

import pytest

from server.config import Config
from tests.deployment.compose import COMPOSE, FILE, SERVICES, gateway, settings

SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "ARENA_ADMIN_TOKEN": "a-long-token-for-the-staff"}


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_containers_are_confined(service):
    assert service["user"] in ("10001", "postgres")
    assert service["cap_drop"] == ["ALL"]
    assert service["read_only"] is True
    assert service["security_opt"] == ["no-new-privileges:true"]  # so Docker's own profiles stay on
    assert not service.keys() & {"privileged", "cap_add", "pid", "ipc", "devices", "env_file"}
    assert service.get("network_mode", "none") == "none"
    assert {volume.split(":")[0] for volume in service["volumes"]} <= COMPOSE["volumes"].keys()


def test_only_the_server_is_published_and_only_on_loopback():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["server"]
    assert all(port.startswith("127.0.0.1:") for port in SERVICES["server"]["ports"])


def test_only_the_gateway_and_loopback_are_trusted_as_proxies():
    assert settings("server", SECRETS)["FORWARDED_ALLOW_IPS"].split(",") == [gateway({}), "127.0.0.1"]
    reachable = [name for name in SERVICES["server"]["networks"] if not COMPOSE["networks"][name].get("internal")]
    assert reachable == ["outside"]


@pytest.mark.parametrize("name", ["scheduler", "worker"])
def test_the_cluster_is_kept_from_the_database_and_the_outside(name):
    service = SERVICES[name]
    assert not service.keys() & {"secrets", "container_name"}  # a fixed name can't be scaled
    assert set(service.get("environment", {})) <= {"ARENA_GAMES"}  # which a worker must share with the server
    assert all(volume.endswith(":ro") for volume in service["volumes"])
    assert {COMPOSE["networks"][network].get("internal") for network in service["networks"]} == {True}
    assert not set(service["networks"]) & set(SERVICES["database"]["networks"])


@pytest.fixture(scope="module")
def config():
    for program in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(program[0]) and subprocess.run([*program, "version"], capture_output=True).returncode == 0:
            break
    else:
        pytest.skip("Docker Compose isn't installed; conda-forge has it as docker-compose")

    def config(variables, *flags):
        command = [*program, "--file", FILE, "--env-file", os.devnull, *flags, "config", "--format", "json"]
        env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return config


@pytest.mark.parametrize(("flags", "names"), [([], {"database", "server"}), (["--profile", "cluster"], set(SERVICES))])
def test_compose_accepts_the_file(config, flags, names):
    done = config(SECRETS, *flags)
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    assert services.keys() == names
    assert services["server"]["environment"] == settings("server", SECRETS)


@pytest.mark.parametrize("secret", SECRETS)
def test_compose_wants_each_secret(config, secret):
    done = config(SECRETS | {secret: ""})
    assert done.returncode != 0
    assert secret in done.stderr


def test_every_server_setting_is_passed_on():
    fixed = {"ARENA_DATA", "ARENA_DATABASE_URL", "ARENA_TLS"}
    names = {f"ARENA_{name.upper()}" for name in Config.model_fields} - fixed | {"ARENA_GAMES"}
    given = {name: f"the value of {name}" for name in names}
    passed = settings("server", SECRETS | given)
    assert {name: passed.get(name) for name in names} == given
