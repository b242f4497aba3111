purpose: Is every certificate on the chain within its dates, and not about to expire?
description: Dates are compared with the server's clock, so that a wrong clock on this node is reported as the clock. The warning starts 14 days before expiry.
findings:
  expired:
    message: A certificate on the chain has expired
    symptom: "x509: certificate has expired or is not yet valid"
    logs: ["certificate has expired or is not yet valid*is after", "SSL certificate problem: certificate has expired"]
    ambiguous_logs: ["certificate has expired or is not yet valid", "Server certificate is not valid"]
    fixes: &renew
      - where: rancher
        applicability: manual
        when: rancher
        description: Renew it, in the secret tls-rancher-ingress or on the load balancer that presents it.
      - where: server
        applicability: manual
        when: direct
        description: Restart the servers one at a time, which renews their certificates. An expired CA needs `{{program}} certificate rotate-ca`.
  not-yet-valid:
    message: A certificate on the chain is not valid yet
    symptom: "x509: certificate has expired or is not yet valid"
    transient: true
    fixes:
      - where: server
        applicability: manual
        description: Wait until then, or correct the clock of the machine that issued it and issue it again.
  expires-soon:
    message: A certificate on the chain is about to expire
    fixes: *renew
