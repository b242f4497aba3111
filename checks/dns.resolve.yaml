purpose: Does each name of the server resolve, as the agent resolves it?
description: >-
  The agents use Go's own resolver, which reads /etc/hosts and /etc/resolv.conf and nothing else. A name that the shell finds
  by mDNS, NIS or LDAP does not resolve for them. Registry and download hosts belong to their own checks.
findings:
  unknown-name:
    message: DNS has no record of the server's name
    symptom: "dial tcp: lookup {{name}}: no such host"
    transient: true
    logs: ["/cacerts*no such host", "/ping*no such host", "Could not resolve host"]
    ambiguous_logs: ["no such host"]
    fixes:
      - where: dns
        applicability: manual
        description: Check the spelling of {{name}}, then add a record for it, or point /etc/resolv.conf at a nameserver that has one.
  server-url-unknown:
    message: The agent will use Rancher's server-url setting, and DNS has no record of that name
    symptom: "dial tcp: lookup {{name}}: no such host"
    transient: true
    fixes:
      - where: dns
        applicability: manual
        description: Add a record for {{name}} that this node can reach. The agent uses server-url whatever --server says.
      - where: rancher
        applicability: manual
        description: Or correct server-url under Global Settings. Every cluster's agents then move to the new address.
  nameserver-error:
    message: The nameserver fails or refuses to look the name up
    symptom: "dial tcp: lookup {{name}}: server misbehaving"
    transient: true
    logs: ["/cacerts*server misbehaving"]
    ambiguous_logs: ["server misbehaving"]
    fixes:
      - where: dns
        applicability: manual
        description: On {{nameserver}}, check the zone or forwarder for {{name}}, and that this node may query it.
  no-answer:
    message: No nameserver answers
    symptom: "dial tcp: lookup {{name}}: i/o timeout"
    transient: true
    logs: ["Temporary failure in name resolution", "Resolving timed out", "/cacerts*lookup *:53: read udp"]
    ambiguous_logs: ["lookup *:53: read udp"]
    fixes:
      - where: node
        applicability: manual
        description: Put a working nameserver in /etc/resolv.conf, and let UDP and TCP port 53 through to it.
  no-nameserver:
    message: The node has no nameserver
    symptom: "dial tcp: lookup {{name}} on [::1]:53: connection refused"
    transient: true
    fixes:
      - where: node
        applicability: manual
        description: Add a `nameserver` line to /etc/resolv.conf, through whatever manages that file.
