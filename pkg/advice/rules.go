package advice

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The kinds of error that [Explain] tells apart.
const (
	WebhookTimeout       Kind = "webhook-timeout"
	WebhookDown          Kind = "webhook-down"
	WebhookDenied        Kind = "webhook-denied"
	ConversionDown       Kind = "conversion-webhook-down"
	PolicyDenied         Kind = "policy-denied"
	PodSecurity          Kind = "pod-security"
	QuotaExceeded        Kind = "quota-exceeded"
	LimitRange           Kind = "limit-range"
	NamespaceTerminating Kind = "namespace-terminating"
	NamespaceNotFound    Kind = "namespace-not-found"
	SelectorMismatch     Kind = "selector-mismatch"
	Immutable            Kind = "immutable-field"
	AddressTaken         Kind = "address-taken"
	RuleFailed           Kind = "rule-failed"
	Required             Kind = "required-field"
	Unsupported          Kind = "unsupported-value"
	Duplicate            Kind = "duplicate-entry"
	TooLong              Kind = "too-long"
	WrongType            Kind = "wrong-type"
	UnknownField         Kind = "unknown-field"
	Invalid              Kind = "invalid-value"
	Forbidden            Kind = "forbidden"
	Unauthorized         Kind = "unauthorized"
	AlreadyExists        Kind = "already-exists"
	ApplyConflict        Kind = "apply-conflict"
	Stale                Kind = "stale-version"
	TooLarge             Kind = "too-large"
	PatchType            Kind = "unsupported-patch"
	NotServed            Kind = "kind-not-served"
	NotFound             Kind = "not-found"
	DisruptionBudget     Kind = "disruption-budget"
	Throttled            Kind = "throttled"
	Timeout              Kind = "timeout"
	Unavailable          Kind = "api-unavailable"
	Untrusted            Kind = "untrusted-certificate"
	CredentialPlugin     Kind = "credential-plugin"
	Unreachable          Kind = "unreachable"
	Other                Kind = "other"
)

// rules lists the narrow kinds before the wide ones that would swallow them.
func rules() []rule {
	text := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?is)` + pattern) }
	fieldsBefore := func(words string) *regexp.Regexp { return text(`([\w.][\w.\[\]/-]*): ` + words) }
	const invalid, forbidden = metav1.StatusReasonInvalid, metav1.StatusReasonForbidden
	return []rule{
		{
			kind: WebhookTimeout, text: text(`failed calling webhook "([^"]*)".*(?:deadline exceeded|Client\.Timeout|i/o timeout)`),
			summary:    "The admission webhook{name} did not answer in time.",
			suggestion: "Try again. If it persists, check the webhook's Pods, and that the API server can reach them.",
		},
		{
			kind: WebhookDown, text: text(`failed calling webhook "([^"]*)"`),
			summary:    "The API server could not call the admission webhook{name}.",
			suggestion: "Check the webhook's Service, Pods and certificate. If its product was uninstalled, delete its webhook configuration.",
		},
		{
			kind: WebhookDenied, text: text(`admission webhook "([^"]*)" denied the request`),
			summary:    "The admission webhook{name} refused the write.",
			suggestion: "Its message says which rule was broken. Change the object, or ask whoever runs the webhook for an exception.",
		},
		{
			kind: ConversionDown, text: text(`conversion webhook for .* failed`),
			summary:    "The conversion webhook of this kind is not working.",
			suggestion: "Check the operator that installed the CustomResourceDefinition.",
		},
		{
			kind: PolicyDenied, text: text(`ValidatingAdmissionPolicy '([^']*)'.* denied request`),
			summary:    "The admission policy{name} refused the write.",
			suggestion: "Change the object to meet the policy; more permissions will not help.",
		},
		{
			kind: PodSecurity, only: forbidden, text: text(`violates PodSecurity "([^"]*)"`),
			summary:    "The Pod breaks its namespace's Pod Security level{name}.",
			suggestion: "Set the securityContext fields that the message lists, or use a namespace with a looser level.",
		},
		{
			kind: QuotaExceeded, only: forbidden, text: text(`(?:exceeded|failed) quota: ([^\s,:]*)`),
			summary:    "The ResourceQuota{name} does not allow this.",
			suggestion: "State smaller requests and limits, free some of the quota, or have it raised.",
		},
		{
			kind: LimitRange, only: forbidden, text: text(`(?:minimum|maximum) \S+ usage per|limit to request ratio per`),
			summary:    "A LimitRange of the namespace does not allow these resources.",
			suggestion: "Bring requests and limits within the bounds that kubectl describe limitrange shows.",
		},
		{
			kind: NamespaceTerminating, cause: "NamespaceTerminating", text: text(`because it is being terminated`),
			summary:    "The namespace is being deleted, so nothing can be created in it.",
			suggestion: "Wait until it is gone and create it again, or use another.",
		},
		{
			kind: NamespaceNotFound, only: metav1.StatusReasonNotFound, text: text(`namespaces? "([^"]*)" not found`),
			summary:    "The namespace{name} does not exist.",
			suggestion: "Create it first, or correct its name.",
		},
		{
			kind: Immutable, only: invalid, text: text(`is immutable|may not change once set|updates to statefulset spec for fields other than|pod updates may not change`),
			fieldText:  fieldsBefore(`(?:Forbidden|Invalid value)`),
			summary:    "A field cannot be changed once the object exists{fields}.",
			suggestion: "Keep the old value, or create the object anew. Deleting it may delete its data.",
		},
		{
			kind: SelectorMismatch, only: invalid, text: text("selector`? does not match template `?labels"),
			summary:    "The selector does not match the labels of the Pod template.",
			suggestion: "Give spec.template.metadata.labels every label that spec.selector asks for.",
		},
		{
			kind: AddressTaken, only: invalid, text: text(`(?:port|IP) is already allocated`), fieldText: fieldsBefore(`Invalid value`),
			summary:    "Another Service has this node port or cluster IP{fields}.",
			suggestion: "Choose another, or leave the field out so that the server picks one.",
		},
		{
			kind: RuleFailed, only: invalid, text: text(`failed rule: `), fieldText: fieldsBefore(`Invalid value`),
			summary:    "The object breaks a validation rule of its CustomResourceDefinition{fields}.",
			suggestion: "Change the object so that the rule in the message holds.",
		},
		{
			kind: Required, cause: metav1.CauseTypeFieldValueRequired, text: text(`Required value`), fieldText: fieldsBefore(`Required value`),
			summary:    "A required field is missing{fields}.",
			suggestion: "Add it; kubectl explain describes each field.",
		},
		{
			kind: Unsupported, cause: metav1.CauseTypeFieldValueNotSupported, text: text(`Unsupported value`), fieldText: fieldsBefore(`Unsupported value`),
			summary:    "A field has a value that is not among its choices{fields}.",
			suggestion: "Use one of the supported values in the message. Case matters.",
		},
		{
			kind: Duplicate, cause: metav1.CauseTypeFieldValueDuplicate, text: text(`Duplicate value|duplicate entries for key`),
			fieldText:  fieldsBefore(`(?:Duplicate value|duplicate entries)`),
			summary:    "A list has two entries with one key{fields}.",
			suggestion: "Remove or rename one of them.",
		},
		{
			kind: TooLong, cause: metav1.CauseTypeTooLong, text: text(`: Too long`), fieldText: fieldsBefore(`Too long`),
			summary:    "A field is too long{fields}.",
			suggestion: "Shorten it. If it is the annotations, use kubectl apply --server-side, which keeps no copy of the object there.",
		},
		{
			kind: UnknownField, text: text(`unknown field "|field not declared in schema`),
			fieldText:  text(`unknown field "([^"]*)"|\.([\w.\[\]="-]+): field not declared`),
			summary:    "The kind has no such field{fields}.",
			suggestion: "Check its spelling and indentation, and that this version of the API has it.",
		},
		{
			kind: WrongType, text: text(`cannot unmarshal \w+ |: expected (?:string|numeric|boolean|list|map)\b|must be of type`),
			fieldText:  text(`Go struct field \w*\.(\S+) of type|\.([\w.\[\]="-]+): expected |(\S+) in body must be of type`),
			summary:    "A field has a value of the wrong type{fields}.",
			suggestion: "Put quotes around a number or boolean that is meant as text, and none around one that is not.",
		},
		{
			kind: Invalid, reason: invalid, only: invalid, text: text(`Invalid value|is invalid: |^Forbidden: `),
			fieldText:  fieldsBefore(`(?:Invalid value|Forbidden)`),
			summary:    "The server does not accept a value{fields}.",
			suggestion: "Correct it as the message says; keelson validate finds such faults offline.",
		},
		{
			kind: Forbidden, reason: forbidden, text: text(`is forbidden|\(Forbidden\)`),
			summary:    "You lack a permission{grant}.",
			suggestion: "Ask a cluster administrator for it; kubectl auth can-i --list shows what you have.",
		},
		{
			kind: Unauthorized, reason: metav1.StatusReasonUnauthorized, text: text(`\bUnauthorized\b|must be logged in|provide credentials`),
			summary:    "The server does not accept your credentials.",
			suggestion: "Log in again; the token or certificate may have expired.",
		},
		{
			kind: AlreadyExists, reason: metav1.StatusReasonAlreadyExists, text: text(`already exists`),
			summary:    "An object of that name exists.",
			suggestion: "Apply the manifest to update that object, or choose another name.",
		},
		{
			kind: ApplyConflict, cause: metav1.CauseTypeFieldManagerConflict, text: text(`Apply failed with \d+ conflict`),
			fieldText:  text(`(?:: |\n- )\.(\S+)`),
			summary:    "Another field manager owns a field that you set{fields}.",
			suggestion: "Leave the field out, or take it with --force-conflicts. A GitOps controller will take it back.",
		},
		{
			kind: Stale, reason: metav1.StatusReasonConflict, text: text(`the object has been modified`),
			summary:    "The object changed after you read it.",
			suggestion: "Read it again and repeat the change, or patch it instead.",
		},
		{
			kind: TooLarge, reason: metav1.StatusReasonRequestEntityTooLarge, text: text(`request entity too large|request is too large`),
			summary:    "The object is larger than the server accepts.",
			suggestion: "Split it, or keep the data outside the cluster's API.",
		},
		{
			kind: PatchType, reason: metav1.StatusReasonUnsupportedMediaType, text: text(`was in an unknown format|strategic-merge-patch\S* is not supported`),
			summary:    "This kind does not take that type of patch.",
			suggestion: "Custom resources take no strategic merge patch: use --type=merge or --type=json.",
		},
		{
			kind: NotServed, text: text(`could not find the requested resource|404 page not found|no matches for |doesn't have a resource type`),
			summary:    "The cluster does not serve this kind or version.",
			suggestion: "Check it against kubectl api-resources, or install its CustomResourceDefinition first.",
		},
		{
			kind: NotFound, reason: metav1.StatusReasonNotFound, text: text(`"([^"]*)" not found`),
			summary:    "The object{name} does not exist.",
			suggestion: "Check its name, the namespace and the context.",
		},
		{
			kind: DisruptionBudget, cause: "DisruptionBudget", text: text(`disruption budget`),
			summary:    "A PodDisruptionBudget does not allow this eviction now.",
			suggestion: "Wait until more replicas are ready, or add some.",
		},
		{
			kind: Throttled, reason: metav1.StatusReasonTooManyRequests, text: text(`too many requests`),
			summary:    "The server is limiting requests.",
			suggestion: "Wait a moment and try again.",
		},
		{
			kind: Unavailable, reason: metav1.StatusReasonServiceUnavailable, text: text(`currently unable to handle the request|service unavailable`),
			summary:    "The server that provides this API is not available.",
			suggestion: "Look for an entry of kubectl get apiservices that is not Available.",
		},
		{
			kind: Untrusted, text: text(`x509: |tls: failed to verify`),
			summary:    "The server's certificate could not be verified.",
			suggestion: "Check the server address and certificate authority in your kubeconfig, and this machine's clock.",
		},
		{
			kind: CredentialPlugin, text: text(`getting credentials: `),
			summary:    "The credential plugin in your kubeconfig failed.",
			suggestion: "Check that it is installed, and log in to its provider again.",
		},
		{
			kind: Unreachable, text: text(`connection refused|was refused|no such host|no route to host|network is unreachable|dial tcp|unable to connect to the server`),
			summary:    "The cluster cannot be reached.",
			suggestion: "Check the context, your network or VPN, and that the API server is running.",
		},
		{
			kind: Timeout, reason: metav1.StatusReasonTimeout, text: text(`deadline exceeded|timed out|timeout|could not be completed at this time|in the time allotted`),
			summary:    "The server did not answer in time.",
			suggestion: "A write may still have been made: read the object before you try again.",
		},
	}
}
