purpose: Does the CA checksum, or the hash in a K10 token, match /cacerts?
description: >-
  Rancher's checksum is the SHA-256 of the /cacerts text, compared as lower-case text. The served script carries its own, and
  outside strict mode it drops the checksum unread when the host's trust store trusts the server. A K10 hash covers the same text for
  one certificate, and the root's DER for several.
findings:
  wrong-checksum:
    message: The command was made for another CA than the one that Rancher serves
    symptom: Configured cacerts checksum ({{checksum}}) does not match given --ca-checksum ({{given}})
    logs: ["does not match given --ca-checksum"]
    fixes:
      - where: command
        applicability: manual
        description: Copy the command again from Rancher. It should have --ca-checksum {{checksum}}; if it has another, this URL leads to something else.
  no-ca:
    message: The command expects a private CA, and Rancher has none
    symptom: The environment variable CATTLE_CA_CHECKSUM is set but there is no CA certificate configured at {{server}}/cacerts
    logs: ["CATTLE_CA_CHECKSUM is set but there is no CA certificate configured"]
    fixes:
      - where: rancher
        applicability: manual
        description: For a public CA, remove --ca-checksum instead. For a private one, give Rancher its root. Put it in cacerts.pem and run this; then, unless privateCA is true already, upgrade the chart with --reuse-values --set privateCA=true. Replacing Rancher's CA disconnects registered agents until they trust the new one.
        command: kubectl -n cattle-system create secret generic tls-ca --from-file=cacerts.pem --dry-run=client -o yaml | kubectl apply -f - && kubectl -n cattle-system rollout restart deploy/rancher
  wrong-token-hash:
    message: The token was made by another cluster than the one at this URL
    symptom: "token CA hash does not match the Cluster CA certificate hash: {{given}} != {{checksum}}"
    logs: ["token CA hash does not match the Cluster CA certificate hash"]
    # Recent clients filter the trusted roots by the hash, and so fail before they compare it.
    ambiguous_logs: ["CA cert validation failed*certificate signed by unknown authority"]
    fixes:
      - where: node
        applicability: manual
        description: Check the server's URL, then copy the token from /var/lib/rancher/{{program}}/server/node-token on one of that cluster's servers. A rebuilt cluster has a new CA.
