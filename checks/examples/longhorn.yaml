id: site.longhorn
purpose: Can Longhorn attach volumes to this node?
when:
  role: [agent]
require:
  - binary: iscsiadm
  - binary: mount.nfs4
  - module: iscsi_tcp
  - module: dm_crypt
  - service: { name: multipathd, state: inactive }
  - sysctl: { name: fs.inotify.max_user_instances, at_least: 512 }
fix:
  description: Install the iSCSI initiator and the NFS client, turn multipathd off, and raise the inotify limit.
