FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /kitbag ./cmd/kitbag && mkdir -m 700 /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /kitbag /kitbag
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HOME=/data SQLITE_TMPDIR=/data
VOLUME /data
EXPOSE 8787
ENTRYPOINT ["/kitbag"]
CMD ["serve", "--data", "/data", "--listen", "0.0.0.0:8787"]
