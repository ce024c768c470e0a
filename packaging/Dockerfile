# From the top of the checkout:  docker build -f packaging/Dockerfile -t dropload .
FROM debian:12-slim AS build
COPY packaging/install-packages /usr/local/bin/
RUN install-packages build deb
COPY . /source
RUN make -C /source -j"$(nproc)" BUILD=/build deb

FROM debian:12-slim
COPY --from=build /build/dropload_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates systemd-standalone-sysusers /tmp/dropload_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/dropload_*.deb \
    && install -d -o dropload -g dropload /srv/dropload/inbox /var/lib/dropload
USER dropload
WORKDIR /var/lib/dropload
ENV DROPLOAD_CONFIG=/etc/dropload/dropload.ini
ENTRYPOINT ["dropload"]
CMD ["watch"]
