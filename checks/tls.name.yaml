purpose: Is the certificate valid for the name that each client will verify?
description: >-
  An RKE2 or K3s agent connects through a local TCP proxy and verifies 127.0.0.1, so a load balancer's name need not be in tls-san. A joining
  server verifies the name in its URL. curl falls back on the common name, and Go does not.
findings:
  wrong-name:
    message: The certificate is for another name
    symptom: "x509: certificate is valid for {{names}}, not {{name}}"
    logs: ["Server certificate does not contain correct DNS and/or IP address entries", "no alternative certificate subject name matches",
      "certificate is valid for *, not ", "contain any IP SANs"]
    fixes:
      - where: server
        applicability: manual
        description: Use a name that the certificate holds, or reissue it with {{name}} among its subject alternative names.
  common-name-only:
    message: curl accepts this certificate, and the agents do not
    symptom: "x509: certificate relies on legacy Common Name field, use SANs instead"
    logs: ["certificate relies on legacy Common Name field"]
    fixes:
      - where: server
        applicability: manual
        description: Reissue the certificate with {{name}} as a subject alternative name.
  tls-san:
    message: A joining server verifies the name in its URL, and the cluster's certificate lacks it
    symptom: "CA cert validation failed: x509: certificate is valid for {{names}}, not {{name}}"
    logs: ["CA cert validation failed*certificate is valid for"]
    fixes:
      - where: server
        applicability: manual
        description: "Add the name to the tls-san list in config.yaml on every server, this one too, and restart the existing ones, one at a time:"
        config: |-
          tls-san:
            - {{name}}
