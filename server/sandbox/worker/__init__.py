"""The trusted side: a worker plays a job, and watches each agent's process from outside."""
