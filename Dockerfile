FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY agent_sdk agent_sdk
COPY docs/rules docs/rules
COPY sample_agents sample_agents
COPY server server
RUN UV_PROJECT_ENVIRONMENT=/opt/arena uv sync --locked --no-default-groups --no-editable --compile-bytecode \
    --extra postgres --extra cluster
# Libraries for agents, such as torch. The constraints keep the server's own packages at their locked versions.
ARG ARENA_PACKAGES=""
RUN if [ -n "$ARENA_PACKAGES" ]; then \
        uv pip freeze --python /opt/arena | grep == > locked.txt \
        && uv pip install --python /opt/arena --constraints locked.txt --torch-backend cpu --compile-bytecode $ARENA_PACKAGES; \
    fi

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /tmp --no-create-home arena \
    && install -d -o arena -m 700 /data /tls
# The image comes without bytecode, and its root is read-only, so agents would compile each module in each game.
RUN python -m compileall -q -x "/(test|idlelib)/" /usr/local/lib/python3.13
COPY --from=build /opt/arena /opt/arena
ENV PATH=/opt/arena/bin:$PATH
USER 10001
EXPOSE 8000
CMD ["arena", "serve", "--host", "0.0.0.0", "--data", "/data"]
