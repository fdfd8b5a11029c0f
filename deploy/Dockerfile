# From the repository's root: docker build -f deploy/Dockerfile -t misheard:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY daemon daemon
COPY models models
COPY offline offline
RUN python -m venv /opt/misheard && /opt/misheard/bin/pip install --no-cache-dir .

FROM python:3.11-slim-bookworm
# LightGBM, which `misheard build` trains with, needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 misheard \
    && useradd --uid 10001 --gid 10001 --no-create-home misheard \
    && install -d -o misheard -g misheard -m 0700 /var/lib/misheard
COPY --from=build /opt/misheard /opt/misheard
# Compiled kernels are kept beside the state, so that only the first start is slow.
ENV PATH=/opt/misheard/bin:$PATH \
    MISHEARD_METRICS=0.0.0.0:21950 \
    MISHEARD_STATE=/var/lib/misheard/state \
    NUMBA_CACHE_DIR=/var/lib/misheard/kernels
USER 10001:10001
VOLUME /var/lib/misheard
EXPOSE 21950
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:21950/healthz')"]
ENTRYPOINT ["misheard"]
CMD ["serve"]
