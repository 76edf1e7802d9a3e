FROM python:3.11-slim

WORKDIR /src
COPY requirements*.txt ./
RUN pip install --no-cache-dir --no-deps -r requirements.txt \
    && pip install --no-cache-dir -c requirements-dev.txt boto3 onnxruntime
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 1000 --create-home orchive \
    && install -d -o orchive -m 700 /data

USER orchive
WORKDIR /data
ENV ORCHIVE_HOME=/data NUMBA_CACHE_DIR=/data/derived/numba OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1
VOLUME /data
CMD ["orchive", "serve", "--host", "0.0.0.0"]
