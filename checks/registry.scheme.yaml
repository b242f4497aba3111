purpose: Does each registry endpoint speak the scheme that will be used?
description: >-
  Clients use HTTPS for a registry unless a mirror's endpoint says http://. Neither a private address nor insecure_skip_verify changes
  that. If a later endpoint works, a wrong one only warns.
findings:
  speaks-http:
    message: The registry speaks plain HTTP, and the node is not configured for it
    symptom: "http: server gave HTTP response to HTTPS client"
    logs: ["server gave HTTP response to HTTPS client"]
    fixes: &mirror
      - where: rancher
        applicability: unsafe
        when: rancher and cluster
        description: Give the cluster a mirror at {{endpoint}}, under spec.rkeConfig.registries. Rancher overwrites a file that is edited on the node.
        command: >-
          kubectl -n fleet-default patch clusters.provisioning.cattle.io
          "$(kubectl get clusters.management.cattle.io {{cluster}} -o jsonpath='{.spec.displayName}')" --type merge -p {{patch}}
      - where: rancher
        applicability: manual
        when: rancher and not cluster
        description: Give the cluster a mirror at {{endpoint}}, under spec.rkeConfig.registries. Rancher overwrites a file that is edited on the node. Replace CLUSTER_NAME with the cluster's name.
        command: kubectl -n fleet-default patch clusters.provisioning.cattle.io CLUSTER_NAME --type merge -p {{patch}}
      - where: node
        applicability: manual
        when: not rancher
        description: "Merge this into {{path}}:"
        config: |-
          mirrors:
            {{registry}}:
              endpoint:
                - {{endpoint}}
  speaks-https:
    message: The registry speaks HTTPS, and its endpoint says http://
    symptom: Client sent an HTTP request to an HTTPS server
    logs: ["Client sent an HTTP request to an HTTPS server", "The plain HTTP request was sent to HTTPS port", "/v2/*malformed HTTP response"]
    ambiguous_logs: ["malformed HTTP response"]
    fixes: *mirror
