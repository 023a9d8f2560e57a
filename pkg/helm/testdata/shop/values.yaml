global:
  region: north
replicas: 1
bytes: 10000000
image: {repository: example.com/shop, tag: ""}
greeting: "Hello from {{ .Release.Name }}"
settings: {colour: blue, size: small}
mode: plain
db: {enabled: true}
cache: {enabled: false}
