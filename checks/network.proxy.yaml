purpose: Does each stage get the proxy that it needs, and only that?
description: >-
  The first curl sees the shell's variables. The script sees only what survives sudo. The service sees its unit's environment, and the
  pod only the cluster's agent variables. Each is probed through its own proxy, by curl's or Go's NO_PROXY rules. RKE2 and K3s reach
  their servers directly, unless an agent has RKE2_ or K3S_AGENT_HTTP_PROXY_ALLOWED=true, and use a proxy for images.
findings:
  stage-without-proxy:
    message: The server can be reached only through the proxy, and one stage of the join does not get it
    symptom: 000 received while testing Rancher connection. Sleeping for 5 seconds and trying again
    fixes:
      - where: rancher
        applicability: manual
        when: rancher
        description: Add HTTP_PROXY and HTTPS_PROXY ({{proxy}}) and NO_PROXY to the cluster's agent environment variables, and copy the command again. It then sets them after sudo too.
      - where: node
        applicability: manual
        when: not rancher
        description: Give every stage the same proxy settings.
  proxy-down:
    message: The proxy itself cannot be used
    symptom: "proxyconnect tcp: connection refused"
    transient: true
    logs: ["proxyconnect tcp:", "Could not resolve proxy"]
    fixes:
      - where: node
        applicability: manual
        description: Correct the proxy's URL, or add {{name}} to NO_PROXY if it can be reached directly.
  credentials:
    message: The proxy rejects these credentials, or requires some
    symptom: Proxy Authentication Required
    logs: ["Proxy Authentication Required", "407 from proxy after CONNECT", "CONNECT tunnel failed, response 407"]
    fixes:
      - where: node
        applicability: manual
        description: Write the proxy as http://USER:PASSWORD@HOST:PORT, with special characters percent-encoded.
  connect-refused:
    message: The proxy refuses this connection
    symptom: "curl: (56) CONNECT tunnel failed, response 403"
    transient: true
    logs: ["CONNECT tunnel failed", "from proxy after CONNECT"]
    ambiguous_logs: ['": Forbidden', '”: Forbidden']
    fixes:
      - where: node
        applicability: manual
        description: If {{name}} is on your own network, add it to NO_PROXY, by its full name. Otherwise have the proxy allow that host and port.
  cidr-trap:
    message: Rancher's script mishandles address ranges in NO_PROXY, and sends the request through the proxy
    symptom: 000 received while testing Rancher connection. Sleeping for 5 seconds and trying again
    fixes:
      - where: command
        applicability: manual
        description: In NO_PROXY, list {{name}} itself and no range that covers it, or reach Rancher by a name.
  no-proxy-incomplete:
    message: Traffic inside the cluster would be sent to the proxy
    fixes:
      - where: node
        applicability: manual
        when: not rancher
        description: Add {{entries}} to NO_PROXY in the environment of {{unit}}.
      - where: rancher
        applicability: manual
        when: rancher
        description: Add {{entries}},.svc,.cluster.local to NO_PROXY in the cluster's agent environment variables.
  service-without-proxy:
    message: A shell's proxy, or one in /etc/environment, does not reach a systemd service
    fixes:
      - where: node
        applicability: manual
        description: Put HTTP_PROXY, HTTPS_PROXY and NO_PROXY in /etc/default/{{unit}}, with no `export` in front.
