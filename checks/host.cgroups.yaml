purpose: Are the cgroup controllers there, in a version that this Kubernetes accepts?
description: From Kubernetes 1.35 the kubelet refuses cgroup v1 unless told otherwise. A hybrid hierarchy counts as v1.
findings:
  missing-controller:
    message: The service needs a cgroup controller that is not enabled
    symptom: failed to find {{controller}} cgroup
    logs: ["ailed to find memory cgroup", "ailed to find cpu cgroup", "ailed to find cpuset cgroup (v2)",
      "pids cgroup controller not found", "ailed to find pids cgroup"]
    fixes:
      - where: node
        applicability: unsafe
        when: cmdline_file
        description: Add this to the kernel's command line, and reboot.
        command: sed -i '1{/cgroup_enable=memory/!s/$/ cgroup_memory=1 cgroup_enable=memory/;}' {{cmdline_file}}
      - where: node
        applicability: manual
        when: not cmdline_file
        description: Remove cgroup_disable from the kernel's command line, or add cgroup_enable={{controller}}, and reboot. In a container, delegate the controller to it.
  version-one:
    message: The kubelet refuses cgroup v1 from Kubernetes 1.35
    symptom: kubelet is configured to not run on a host using cgroup v1
    logs: ["kubelet is configured to not run on a host using cgroup v1"]
    fixes:
      - where: node
        applicability: unsafe
        when: has_grubby
        description: Switch to cgroup v2, and reboot.
        command: grubby --update-kernel=ALL --args=systemd.unified_cgroup_hierarchy=1
      - where: node
        applicability: manual
        when: supports_v2 and not has_grubby
        description: Add systemd.unified_cgroup_hierarchy=1 to the kernel's command line, and reboot.
      - where: node
        applicability: manual
        when: not supports_v2
        description: This operating system has no cgroup v2. Move to a newer one.
      - where: node
        applicability: manual
        description: "Or, for now, add to the kubelet-arg list, to let it run on v1 (from 1.31; under Rancher, in the cluster's settings):"
        config: |-
          kubelet-arg:
            - fail-cgroupv1=false
