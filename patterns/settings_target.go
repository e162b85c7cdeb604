package patterns

var targetSettings = []*Setting{
	{
		Name: "jdbc-url", Kind: "URL", Basic: true, Group: "JDBC", Field: "URL", needs: forTarget(jdbcTarget),
		Question: "JDBC URL:",
		About:    "The database, with no user or password.",
		Limits:   "jdbc:postgresql://HOST:5432/DATABASE or jdbc:redshift://HOST:5439/DATABASE.",
		bind:     func(a *Answers) binding { return text(&a.JDBC.URL) },
	},
	{
		Name: "jdbc-table", Kind: "NAME", Basic: true, Group: "JDBC", Field: "Table", needs: forTarget(jdbcTarget),
		Question: "Table, such as public.orders:",
		About:    "The table to load. It needs a text column source_key.",
		Limits:   "schema.table, or a table in public.",
		bind:     func(a *Answers) binding { return foldedText(&a.JDBC.Table) },
	},
	{
		Name: "jdbc-secret", Kind: "ARN", Basic: true, Group: "JDBC", Field: "SecretARN", needs: forTarget(jdbcTarget),
		Question: "ARN of the secret with its login:",
		About:    "A secret with the keys username and password. Only the running job reads it.",
		bind:     func(a *Answers) binding { return text(&a.JDBC.SecretARN) },
	},
	{
		Name: "jdbc-secret-key", Kind: "ARN", Group: "JDBC", Field: "SecretKey", needs: forTarget(jdbcTarget),
		Question: "ARN of the secret's customer KMS key (empty if none):",
		About:    "The customer key that the secret is under, if any.",
		bind:     func(a *Answers) binding { return text(&a.JDBC.SecretKey) },
	},
	{
		Name: "jdbc-user", Kind: "NAME", Basic: true, needs: forTarget(jdbcTarget),
		Question: "The database user in that secret:",
		About:    "The user to whom grants.sql gives its privileges.",
		bind:     func(a *Answers) binding { return text(&a.JDBCUser) },
	},
	{
		Name: "db-security-group", Kind: "ID", Basic: true, Group: "JDBC", Field: "SecurityGroupID", needs: forTarget(jdbcTarget),
		Question: "The database's security group id:",
		About:    "The database's security group. It is opened to the job on the URL's port.",
		bind:     func(a *Answers) binding { return text(&a.JDBC.SecurityGroupID) },
	},
	{
		Name: "table-bucket", Kind: "NAME", Group: "Table", Field: "Bucket", needs: forTarget(tablesTarget),
		Question: "Name of the new table bucket (empty generates one):",
		About:    "The name of the table bucket to create; empty generates one.",
		Limits:   "3 to 50 of a-z, 0-9 and -.",
		bind:     func(a *Answers) binding { return text(&a.Table.Bucket) },
	},
	{
		Name: "table-namespace", Kind: "NAME", Basic: true, Group: "Table", Field: "Namespace", needs: forTarget(tablesTarget),
		Question: "Namespace:",
		About:    "The namespace to create. DDL runs in it.",
		Limits:   "a-z, 0-9 and _.",
		bind:     func(a *Answers) binding { return text(&a.Table.Namespace) },
	},
	{
		Name: "table-name", Kind: "NAME", Basic: true, Group: "Table", Field: "Name", needs: forTarget(tablesTarget),
		Question: "Table:",
		About:    "The table to load, which your DDL creates.",
		Limits:   "a-z, 0-9 and _.",
		bind:     func(a *Answers) binding { return text(&a.Table.Name) },
	},
}
