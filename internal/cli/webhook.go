package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/webhook"
)

func newWebhook() *cobra.Command {
	var opts webhook.Options
	var kubeconfig, context, logLevel string
	cmd := &cobra.Command{
		Use:   "webhook --tls-cert-file FILE --tls-key-file FILE",
		Short: "Warn whoever makes a live change that GitOps will undo",
		Long: `Webhook serves a validating admission webhook. When a write will not last, it
returns the verdict of keelson guard as a warning, which kubectl prints. It never
denies a write, and leaves controllers' writes alone. The manifests that run it
in a cluster are in deploy/webhook of keelson's repository.`,
		Example: `  # In a pod, with its service account
  keelson webhook --listen :9443 --status-listen :8080 --tls-cert-file /tls/tls.crt --tls-key-file /tls/tls.key

  # Beside a local API server, passing over a pipeline's writes
  keelson webhook --context dev --tls-cert-file tls.crt --tls-key-file tls.key --ignore-user 'ci-*'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var level slog.Level
			if level.UnmarshalText([]byte(logLevel)) != nil {
				return fmt.Errorf("unknown log level %q: use debug, info, warn or error", logLevel)
			}
			if opts.CertFile == "" || opts.KeyFile == "" {
				return errors.New("the API server calls webhooks over TLS: give --tls-cert-file and --tls-key-file")
			}
			config, err := clientConfig(kubeconfigLoader(kubeconfig, context))
			if err != nil {
				return err
			}
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
			server, err := webhook.Listen(cmd.Context(), config, opts, log)
			if err != nil {
				return err
			}
			return server.Serve(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Listen, "listen", "127.0.0.1:9443", "`ADDRESS` for reviews, which go to /review")
	flags.StringVar(&opts.StatusListen, "status-listen", "127.0.0.1:8080", "`ADDRESS` for /healthz, /readyz and /metrics, in plain HTTP")
	flags.StringVar(&opts.CertFile, "tls-cert-file", "", "`FILE` with the serving certificate, read again when it changes")
	flags.StringVar(&opts.KeyFile, "tls-key-file", "", "`FILE` with its private key")
	flags.StringVar(&opts.ClientCAFile, "client-ca-file", "", "take reviews only from clients with a certificate of an authority in this `FILE`")
	flags.StringArrayVar(&opts.IgnoreUsers, "ignore-user", nil, "pass over the writes of users who match this `PATTERN` (repeatable)")
	flags.BoolVar(&opts.ReadHelmSecrets, "read-helm-secrets", false, "read Helm's release records, which makes verdicts on releases exact")
	flags.DurationVar(&opts.DrainDelay, "drain-delay", 5*time.Second, "how long to go on answering after SIGTERM")
	flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&context, "context", "", "`NAME` of the kubeconfig's context")
	flags.StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}
