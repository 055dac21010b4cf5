/* The little that allot reads from slurm.conf without libslurm. */
#pragma once

/* $SLURM_CONF, Slurm's default, or the copy that slurmd or sackd keeps on a configless host. */
const char *slurm_conf_path(void);

/* The socket that AuthInfo names, or NULL where the file names none or cannot be read. */
char *slurm_conf_munge_socket(const char *path);

/* The same for ClusterName. */
char *slurm_conf_cluster_name(const char *path);
