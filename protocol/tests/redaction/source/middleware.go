package auth

type Config struct {
	Authorization string `json:"authorization" header:"Authorization"`
	ClientSecret  string `env:"OAUTH2_CLIENT_SECRET"`
}

func sign(r *http.Request, c Config) *Options {
	r.Header.Set("Authorization", "Bearer "+token.AccessToken)
	r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, Signature=%s", id, scope, sum))
	authorization := r.Header.Get("Authorization")
	privateKey := x509.MarshalPKCS1PrivateKey(key)
	return &Options{
		Authorization: authorizationv1.SelfSubjectAccessReview{},
		AccessToken:   oauth2Token.AccessToken,
		Secret:        corev1.SecretTypeDockerConfigJson,
		Password:      argon2idHashedPassword,
	}
}
