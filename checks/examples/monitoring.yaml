id: site.monitoring
purpose: Can this node be monitored, and ship its logs?
severity: warn
when:
  join: [system-agent, direct]
require:
  - free_port: 9100
  - tcp: logs.example.com:5044
  - http: { url: "https://metrics.example.com/-/ready", status: 200, contains: Ready }
  - command: { run: [journalctl, --verify, --quiet], timeout: 5s }
fix:
  where: network
  description: Free port 9100 for the node exporter, and open the way to the log and metrics servers.
