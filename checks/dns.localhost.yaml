purpose: Does localhost resolve to a loopback address that this node has?
description: >-
  RKE2 and RKE1 probe the health of their own components at localhost, so an unusable entry in /etc/hosts fails; K3s uses
  the literal address, and only warns. A missing entry warns, because some nameservers answer for the name.
findings:
  not-loopback:
    message: Health probes and local clients would connect to another address than the one that the components listen on
    symptom: "Get \"http://localhost:10248/healthz\": dial tcp: i/o timeout"
    fixes:
      - where: node
        applicability: manual
        description: In /etc/hosts, map localhost only to 127.0.0.1 and ::1. If cloud-init manages the file, correct its template in /etc/cloud/templates too.
  no-ipv4-entry:
    message: Health probes and local clients cannot rely on localhost to reach 127.0.0.1
    symptom: "lookup localhost: no such host"
    logs: ["lookup localhost*no such host"]
    fixes:
      - where: node
        applicability: safe
        description: Add the entry. If cloud-init manages the file, add it to the template in /etc/cloud/templates too.
        command: grep -qx '127.0.0.1 localhost' /etc/hosts || printf '\n127.0.0.1 localhost\n' >> /etc/hosts
