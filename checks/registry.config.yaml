purpose: Is registries.yaml read as intended?
description: >-
  The real parser ignores unknown keys without an error, and compares host names as plain text. Rancher's agent reads only the first file
  that exists of /etc/rancher/{agent,rke2,k3s}/registries.yaml.
findings:
  broken:
    message: The node would wait indefinitely, and blame the server
    symptom: "Waiting to retrieve agent configuration; server is not ready: yaml: ..."
    logs: ["server is not ready: yaml:", "cannot unmarshal !!"]
    fixes:
      - where: node
        applicability: manual
        description: "Fix {{path}}. Its structure is:"
        config: |-
          mirrors:
            docker.io:
              endpoint:
                - https://registry.example.com
  ignored-key:
    message: Part of the file has no effect
    fixes:
      - where: node
        applicability: manual
        description: Correct the key in {{path}}. The keys are mirrors.NAME.{endpoint,rewrite} and configs.HOST.{auth,tls}, in lower case with underscores.
  bad-entry:
    message: An entry has no effect
    symptom: Ignoring invalid endpoint
    logs: ["Ignoring invalid endpoint"]
    fixes:
      - where: node
        applicability: manual
        description: Correct it in {{path}}. Credentials belong under configs.HOST.auth. In a rewrite, use no backslash, as in [.] and [0-9].
  unmatched-key:
    message: Settings are under a key that no request will match
    fixes:
      - where: node
        applicability: manual
        description: In {{path}}, write the key exactly as the host and port of the image or endpoint.
  padded-credential:
    message: The whitespace is sent as part of the credential
    fixes:
      - where: node
        applicability: manual
        description: In {{path}}, remove it unless it belongs to the password. A `|` block keeps its last line break, which `|-` drops; encode an `auth` value with printf, because echo adds one.
  hidden-wildcard:
    message: containerd will bypass the "*" mirror for Docker Hub
    fixes:
      - where: node
        applicability: manual
        description: In {{path}}, repeat the "*" entry under mirrors as docker.io. Credentials for a mirror belong under its own host in configs.
  passed-over:
    message: A file with registry settings is not the one that is read
    fixes:
      - where: node
        applicability: manual
        when: not rancher
        description: Move its settings to {{path}}.
      - where: rancher
        applicability: manual
        when: rancher
        description: Put the settings under spec.rkeConfig.registries of the cluster. Rancher overwrites the files on the node.
