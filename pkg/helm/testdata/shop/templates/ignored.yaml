this is: [not YAML
