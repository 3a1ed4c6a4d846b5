# Serves the checkpoint that is mounted at /repository. See docs/serving.md.
FROM python:3.14-slim
COPY pyproject.toml README.md LICENSE /package/
COPY modeling /package/modeling
COPY tokenization /package/tokenization
COPY src /package/src
RUN pip install --no-cache-dir "/package[export,serve]" && useradd --create-home server
USER server
EXPOSE 8000
ENTRYPOINT ["hf-wordpair", "serve", "/repository", "--host", "0.0.0.0"]
