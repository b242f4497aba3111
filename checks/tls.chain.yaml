purpose: Will each real client accept the certificate's chain, with the trust store that it will use?
description: >-
  The first curl trusts the host's trust store. The script and the agent trust /cacerts, the host's trust store, or both, by mode. The pod
  trusts /cacerts and public roots, and never the host's trust store. Verdicts follow curl and Go, not a stricter verifier.
findings:
  untrusted:
    message: The certificate does not chain to a CA that the node will trust
    symptom: "x509: certificate signed by unknown authority"
    logs: ["error while connecting to Kubernetes cluster*certificate signed by unknown authority",
      "error while connecting to Kubernetes cluster with nullified CA data", "Could not securely connect to",
      "Certificate chain is not complete", "x509: negative serial number", "insecure algorithm SHA1",
      "incompatible key usage"]
    ambiguous_logs: ["certificate signed by unknown authority", "000 received while testing Rancher connection",
      "error while connecting to Kubernetes cluster", "Perhaps --ca-checksum needs to be set"]
    fixes:
      - where: server
        applicability: manual
        when: sent_alone
        description: The server sends its certificate alone. If the issuer is an intermediate CA, append that to the certificate file (for Rancher, tls.crt in the secret tls-rancher-ingress).
      - &give-ca
        where: rancher
        applicability: manual
        when: rancher
        description: If the certificate is from your private CA, give Rancher that CA's root. Put it in cacerts.pem and run this; then, unless privateCA is true already, upgrade the chart with --reuse-values --set privateCA=true. Replacing Rancher's CA disconnects registered agents until they trust the new one.
        command: kubectl -n cattle-system create secret generic tls-ca --from-file=cacerts.pem --dry-run=client -o yaml | kubectl apply -f - && kubectl -n cattle-system rollout restart deploy/rancher
      - where: server
        applicability: manual
        when: direct
        description: Check the custom CA files under /var/lib/rancher/{{program}}/server/tls, and that no other cluster is behind this URL.
  first-download:
    message: This host does not trust Rancher's CA, so curl would fail and sh would silently run nothing
    symptom: "curl: (60) SSL certificate problem: unable to get local issuer certificate"
    logs: ["SSL certificate problem: unable to get local issuer certificate", "SSL certificate problem: self-signed certificate", "SSL certificate problem: self signed certificate"]
    fixes:
      - where: node
        applicability: manual
        description: Add the CA to the host's trust store, with its certificate in ca.crt.
        command: cp ca.crt {{anchor}} && {{update_trust}}
      - where: command
        applicability: manual
        description: Or use Rancher's other form of the command, with curl --insecure. That weakens TLS, since the script itself then comes unverified.
  checksum-needed:
    message: Without a checksum, the agent never fetches Rancher's private CA
    symptom: Error connecting to Rancher. Perhaps --ca-checksum needs to be set?
    fixes:
      - where: command
        applicability: manual
        description: Pass --ca-checksum {{checksum}}, after comparing it with the one that Rancher shows.
  host-store-only:
    message: The node will install, and a new cluster's agent will not connect
    symptom: Certificate chain is not complete
    fixes: [*give-ca]
  ingress-bypassed:
    message: The connection goes straight to Rancher's pod, past the ingress that has the real certificate
    symptom: "x509: certificate signed by unknown authority"
    ambiguous_logs: ["CN=dynamic"]
    fixes:
      - where: balancer
        applicability: manual
        description: Send {{name}} to the ingress controller's HTTPS port, and not to a NodePort or load balancer of the rancher service.
  ingress-default:
    message: The ingress has no certificate for this name
    symptom: "x509: certificate is valid for ingress.local, not {{name}}"
    transient: true
    logs: ["certificate is valid for ingress.local", "Kubernetes Ingress Controller Fake Certificate", "TRAEFIK DEFAULT CERT", ".traefik.default, not"]
    fixes:
      - where: rancher
        applicability: manual
        description: Check that the ingress has a rule for {{name}}, and that its secret exists and holds a certificate for that name.
        command: kubectl -n cattle-system get ingress/rancher secret/tls-rancher-ingress
      - where: rancher
        applicability: manual
        description: With networkExposure.type=gateway, from Rancher 2.14, there is no ingress. Check the gateway's listener and the route instead.
        command: kubectl -n cattle-system get gateway/rancher-gateway httproute/rancher
  ca-not-given:
    message: Rancher was never given the CA that signs its certificate, and generated its own
    symptom: "x509: certificate signed by unknown authority"
    fixes: [*give-ca]
  proxy-resigns:
    message: The certificate seen through the proxy is not trusted; the proxy probably inspects and re-signs TLS
    symptom: "x509: certificate signed by unknown authority"
    fixes:
      - where: proxy
        applicability: manual
        description: Exempt {{name}} from TLS inspection, or add it to NO_PROXY if it can be reached directly.
      - *give-ca
  tls-terminated:
    message: A load balancer terminates TLS, and nodes must reach the servers' own certificate
    symptom: "CA cert validation failed: x509: cannot validate certificate for 127.0.0.1"
    logs: ["cannot validate certificate for 127.0.0.1", "not 127.0.0.1"]
    fixes:
      - where: balancer
        applicability: manual
        description: "Use TCP pass-through, with no certificate on the load balancer and no SNI rule. For HAProxy:"
        config: mode tcp
  no-key-usage:
    message: From v1.34.12, v1.35.9, v1.36.5 and v1.37.1, a joining node discards a CA that lacks the keyCertSign key usage
    symptom: "CA cert validation failed: x509: certificate signed by unknown authority"
    fixes:
      - where: server
        applicability: manual
        description: Reissue that CA's certificate with keyUsage keyCertSign and load it with `{{program}} certificate rotate-ca`, which can change the token's CA hash. Until then, install an earlier patch release.
  small-key:
    message: Whether curl accepts so small a key depends on how it was built
    symptom: "curl: (60) SSL certificate problem: EE certificate key too weak"
    logs: ["certificate key too weak"]
    fixes:
      - where: server
        applicability: manual
        description: Reissue the certificate, or its CA, with an RSA key of at least 2048 bits.
