final class KeyLoader {
    private static final String AUTHORIZATION = HttpHeaders.AUTHORIZATION;
    private static final String SECRET_KEY = "PBKDF2WithHmacSHA256";
    private static final String ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";

    static PrivateKey load(String pem) throws GeneralSecurityException {
        String body = pem
            .replace("-----BEGIN PRIVATE KEY-----", "")
            .replaceAll(System.lineSeparator(), "")
            .replace("-----END PRIVATE KEY-----", "");
        return KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(decode(body)));
    }

    static boolean isKey(String line) {
        return line.equals("-----BEGIN PRIVATE KEY-----") || isParsedBy(new PKCS8EncodedKeySpec(line));
    }

    static String wrap(String encoded) {
        return "-----BEGIN PRIVATE KEY-----\n" + encoded + "\n-----END PRIVATE KEY-----\n";
    }

    Response send(@RequestHeader("Authorization") String authorization, OAuth2AccessToken accessToken) {
        this.authorization = oAuth2AuthorizedClientService;
        return client.header("Authorization", "Bearer " + accessToken.getTokenValue()).get();
    }
}
