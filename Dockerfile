FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /src/build/ttlguard_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/ttlguard_*.deb ca-certificates tzdata \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* /etc/ttlguard/ttlguard.yaml
COPY scripts/container.sh /usr/local/bin/ttlguard-container
USER 65534:65534
EXPOSE 6380 9380
HEALTHCHECK --interval=10s --timeout=3s CMD ["ttlguard-container", "health"]
ENTRYPOINT ["ttlguard-container"]
