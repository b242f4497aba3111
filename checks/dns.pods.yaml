purpose: Will Rancher's name resolve correctly inside a pod?
description: >-
  A pod has no copy of the node's hosts file, and tries every search domain first (ndots:5). It gets 8.8.8.8 when the node's
  resolv.conf holds only loopback nameservers. Faults of the name are warnings, because one cluster agent serves the whole cluster and
  may be connected already.
findings:
  unknown-to-pods:
    message: The cluster agent's pod will not find Rancher
    symptom: "ERROR: https://{{name}}/ping is not accessible (Could not resolve host: {{name}})"
    logs: ["/ping is not accessible (Could not resolve host", "/ping is not accessible*no such host",
      "/ping is not accessible*server misbehaving", "/ping is not accessible*Resolving timed out"]
    ambiguous_logs: ["/ping is not accessible"]
    fixes:
      - where: dns
        applicability: manual
        description: Add a DNS record that gives {{address}} for {{name}}, on the nameservers that pods use.
  search-wildcard:
    message: A wildcard under a search domain sends the cluster agent's pod to another host
    symptom: "ERROR: https://{{name}}/ping is not accessible"
    fixes:
      - where: node
        applicability: manual
        description: Remove that domain from the `search` line of /etc/resolv.conf, or give the kubelet a file without it through the resolv-conf setting.
  unresolved-behind-proxy:
    message: From Rancher 2.16 the cluster agent exits if it cannot resolve Rancher's name, even when it uses a proxy
    fixes:
      - where: dns
        applicability: manual
        description: Add a DNS record for {{name}} on the nameservers that pods use.
  public-fallback:
    message: Pods will use a public nameserver, which resolves no private names
    ambiguous_logs: ["resolv.conf includes loopback or multicast nameservers"]
    fixes:
      - where: node
        applicability: manual
        description: Write your real nameservers to a file of their own, and name it in the node's configuration.
        config: "resolv-conf: /etc/rancher/resolv.conf"
  bad-resolv-conf:
    message: The kubelet builds every pod's resolver from the file that resolv-conf names
    fixes:
      - where: node
        applicability: manual
        description: Write your nameservers to {{path}}, or remove resolv-conf from {{config_file}}.
  loopback-server:
    message: A loopback URL leads each node and pod to itself, and not to Rancher
    symptom: "ERROR: https://localhost/ping is not accessible"
    fixes:
      - where: rancher
        applicability: manual
        description: Set server-url, under Global Settings, to the https:// address at which nodes reach Rancher, and copy the command again.
