purpose: Do TLS, credentials and the first images work?
description: >-
  The first images are requested as wharfie and containerd would request them, with each one's rules for mirrors, rewrites, TLS and proxies.
  Only manifests are requested, so a store that serves the layers is not tested. When no endpoint works, the node's image
  archives are read. If one has the image, for this release and architecture, a registry that fails is at most a warning.
findings:
  unreachable:
    message: The node cannot reach a registry that its images come from
    symptom: "failed to get image {{image}}: all endpoints failed"
    transient: true
    logs: ["lookup registry-1.docker.io", "lookup index.docker.io", "docker.io/v2/*i/o timeout", "/v2/*: no such host",
      "/v2/*connect: no route to host", "/v2/*connect: network is unreachable"]
    ambiguous_logs: ["all endpoints failed", "failed to get runtime image", "error while staging", "failed to get sandbox image", "ImagePullBackOff"]
    fixes:
      - where: node
        applicability: manual
        when: has_shell_proxy and direct
        description: The shell has a proxy, and the service has none. Put HTTP_PROXY, HTTPS_PROXY and NO_PROXY in /etc/default/{{unit}}.
      - where: proxy
        applicability: manual
        when: is_proxied
        description: Check the service's proxy, or add {{endpoint}} to its NO_PROXY.
      - where: network
        applicability: manual
        description: Let this node reach {{endpoint}}, or give it a mirror that it can reach, or put the release's image archive in {{data_dir}}/agent/images.
  untrusted:
    message: The registry's CA is not one that the node trusts
    symptom: "x509: certificate signed by unknown authority"
    logs: ["/v2/*certificate signed by unknown authority"]
    fixes:
      - where: node
        applicability: manual
        when: not rancher
        description: "Copy the registry's CA to the node, and set its path in {{path}}:"
        config: |-
          configs:
            {{endpoint}}:
              tls:
                ca_file: /etc/rancher/registry-ca.pem
      - where: rancher
        applicability: manual
        when: rancher
        description: Set caBundle for {{endpoint}} under spec.rkeConfig.registries.configs of the cluster. Rancher writes it to the node as ca_file.
  bad-certificate:
    message: The registry's certificate has the wrong name or dates
    symptom: "x509: certificate is valid for A, not B"
    logs: ["/v2/*certificate is valid for", "/v2/*contain any IP SANs", "/v2/*legacy Common Name", "/v2/*certificate has expired"]
    fixes:
      - where: registry
        applicability: manual
        description: Give it a current certificate with {{endpoint}} among its subject alternative names.
  bad-tls-file:
    message: A file under `tls` cannot be used
    symptom: unable to read CA cert
    logs: ["unable to read CA cert", "unable to load CA cert", "Failed to get TLS config for endpoint", "but no corresponding key file was specified"]
    fixes:
      - where: node
        applicability: manual
        description: Install the file as PEM, or correct its path in {{path}}.
  client-certificate:
    message: The registry requires a client certificate
    symptom: "remote error: tls: certificate required"
    logs: ["tls: certificate required", "/v2/*tls: bad certificate"]
    ambiguous_logs: ["tls: bad certificate"]
    fixes:
      - where: node
        applicability: manual
        when: not rancher
        description: Set cert_file and key_file under configs.{{endpoint}}.tls in {{path}}.
      - where: rancher
        applicability: manual
        when: rancher
        description: Set tlsSecretName for {{endpoint}} under spec.rkeConfig.registries.configs of the cluster.
  denied:
    message: The registry denies this node's pull
    symptom: pull access denied, repository does not exist or may require authorization
    logs: ["pull access denied", "no basic auth credentials", "failed to fetch oauth token", "failed to fetch anonymous token", "insufficient_scope", "UNAUTHORIZED:", "DENIED:"]
    fixes:
      - where: node
        applicability: manual
        when: has_credentials
        description: The configured credentials for {{endpoint}} are rejected. Correct the password or token, or let that account pull {{image}}.
      - where: node
        applicability: manual
        when: not rancher and not has_credentials
        description: "Add an account that may pull to {{path}}. The key is the endpoint's host and port, not the mirror's name:"
        config: |-
          configs:
            {{endpoint}}:
              auth:
                username: USER
                password: PASSWORD
      - where: rancher
        applicability: manual
        when: rancher and not has_credentials
        description: Set authConfigSecretName for {{endpoint}} under spec.rkeConfig.registries.configs of the cluster.
  no-image:
    message: The registry lacks an image that the node starts with
    symptom: "failed to get image {{image}}: MANIFEST_UNKNOWN"
    transient: true
    logs: ["MANIFEST_UNKNOWN", "NAME_UNKNOWN", "failed to resolve reference*: not found",
      "no match for platform in manifest", "no child with platform"]
    ambiguous_logs: ["waiting for probes:"]
    fixes:
      - where: registry
        applicability: manual
        description: Push this release's images, for this CPU, to {{endpoint}}, or check the rewrite rules. The release's page lists them.
  bad-archive:
    message: No registry responds, and the image archive on the node cannot supply the image
    symptom: "Failed to load runtime image from tarball"
    fixes:
      - where: node
        applicability: manual
        description: Replace {{archive}} with the archive of this release and architecture, and compare it with the release's checksum file.
  not-a-registry:
    message: The endpoint is not a registry's API
    symptom: unexpected media type text/html
    transient: true
    logs: ["unexpected media type text/html"]
    fixes:
      - where: node
        applicability: manual
        description: Check the endpoint. /v2 is added only when it has no path, so a Harbor project is https://HOST/v2/PROJECT.
  rate-limited:
    message: The registry limits this address's pulls
    symptom: 429 Too Many Requests
    transient: true
    logs: ["TOOMANYREQUESTS", "toomanyrequests"]
    ambiguous_logs: ["429 Too Many Requests"]
    fixes:
      - where: registry
        applicability: manual
        description: Configure credentials for {{endpoint}}, or a mirror.
