purpose: Do agent-tls-mode and /cacerts agree?
description: >-
  In strict mode, the default from Rancher 2.9, agents trust only the CA at /cacerts. With a public CA, /cacerts is
  empty, so nothing can register. The mode is read from the header of the install script that Rancher serves.
findings:
  strict-without-ca:
    message: Rancher tells agents to trust only its own CA, and has none
    symptom: Aborting system-agent installation due to requested strict CA verification with no CA checksum provided
    logs: ["requested strict CA verification with no CA checksum provided", "CA Data in provided kubeconfig was empty while strict verify was enabled",
      "CAData in provided kubeconfig was empty"]
    fixes:
      - &system-store
        where: rancher
        applicability: unsafe
        when: public
        description: For a certificate from a public CA, let agents trust the system trust store. If Helm sets agentTLSMode, change it there.
        command: kubectl patch settings.management.cattle.io agent-tls-mode --type merge -p '{"value":"system-store"}'
      - &give-ca
        where: rancher
        applicability: manual
        description: To stay strict, or for a private CA, give Rancher the CA's root. Put it in cacerts.pem and run this; then, unless privateCA is true already, upgrade the chart with --reuse-values --set privateCA=true. Replacing Rancher's CA disconnects registered agents until they trust the new one.
        command: kubectl -n cattle-system create secret generic tls-ca --from-file=cacerts.pem --dry-run=client -o yaml | kubectl apply -f - && kubectl -n cattle-system rollout restart deploy/rancher
  strict-pod-without-ca:
    message: The cluster agent is told to trust only Rancher's own CA, and there is none
    symptom: Strict CA verification is enabled but encountered error finding root CA
    logs: ["Strict CA verification is enabled but encountered error finding root CA"]
    fixes: [*system-store, *give-ca]
  strict-without-checksum:
    message: Strict verification needs a CA checksum
    symptom: Aborting system-agent installation due to requested strict CA verification with no CA checksum provided
    fixes:
      - where: command
        applicability: manual
        description: Pass --ca-checksum {{checksum}}, after comparing it with the one that Rancher shows.
