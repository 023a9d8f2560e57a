FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH="$TARGETARCH" go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/keelson/keelson/internal/cli.version=$VERSION" -o /keelson ./cmd/keelson

FROM alpine:3.22
# plan and fetch run git. A mounted checkout belongs to another user, which git would refuse.
RUN apk add --no-cache ca-certificates git openssh-client-default \
    && git config --system safe.directory '*'
COPY --from=build /keelson /usr/local/bin/keelson
COPY LICENSE /usr/share/licenses/keelson/
ENV HOME=/tmp
# nobody, as a number, which runAsNonRoot needs.
USER 65534:65534
WORKDIR /repo
ENTRYPOINT ["keelson"]
# kpt and kustomize start a function's image with no arguments.
CMD ["fn"]
