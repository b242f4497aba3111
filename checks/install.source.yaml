purpose: Can an RKE2 or K3s install pipeline get its script, release and packages?
description: >-
  The script, the channel, the release's checksum file and the RPM repository are fetched through the proxy that curl would use.
  With the China mirror they are fetched from there. For an offline install, the local files must exist, and
  RKE2's must match their checksum file.
findings:
  unreachable:
    message: The installer cannot reach a host that it downloads from
    symptom: "[ERROR]  Download failed"
    transient: true
    logs: ["Download failed", "Could not resolve host: github.com", "Could not resolve host: update.", "Could not resolve host: get.", "Failed to download metadata for repo"]
    fixes:
      - where: network
        applicability: manual
        when: not proxied
        description: Let this node reach {{source}}, or put HTTPS_PROXY in front of both curl and sh.
      - where: proxy
        applicability: manual
        when: proxied
        description: Check the proxy's address and credentials, and that it allows {{source}}.
      - where: command
        applicability: manual
        description: Or install from the China mirror (its own script, with INSTALL_{{prefix}}MIRROR=cn), or offline from local artifacts.
  untrusted:
    message: curl would refuse the download's certificate
    symptom: "curl: (60) SSL certificate problem"
    fixes:
      - where: node
        applicability: manual
        description: Install or update the ca-certificates package and check the clock. If a proxy re-signs TLS, add its CA to the host's trust store.
  refused:
    message: The download is refused
    transient: true
    fixes:
      - where: network
        applicability: manual
        description: Check the URL, and that no filter or proxy blocks {{source}}.
  no-such-release:
    message: There is no such version or channel
    symptom: "curl: (22) The requested URL returned error: 404"
    fixes:
      - where: command
        applicability: manual
        description: Give INSTALL_{{prefix}}VERSION in full, as in v1.33.5+k3s1 or v1.33.5+rke2r1, or name a channel that exists.
  no-local-file:
    message: The offline install lacks a file
    logs: ["Executable k3s binary not found"]
    fixes:
      - where: node
        applicability: manual
        description: Copy it from the release's page to {{path}}. The k3s binary must be executable.
  checksum-mismatch:
    message: A local artifact is incomplete, or from another release than the checksum file
    symptom: "[ERROR]  download sha256 does not match"
    fixes:
      - where: node
        applicability: manual
        description: Copy {{path}} and the checksum file again, both from the same release.
  no-checksum:
    message: The installer rejects a release, and skips an image archive, that the checksum file does not list
    fixes:
      - where: node
        applicability: manual
        description: Copy the checksum file again from the release that {{path}} belongs to.
  mirror-ignored:
    message: The downloads will come from GitHub and not from the mirror
    fixes:
      - where: command
        applicability: manual
        description: Use the mirror's own script, from rancher-mirror.rancher.cn.
