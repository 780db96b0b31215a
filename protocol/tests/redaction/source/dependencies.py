"""Checks the Authorization: Bearer header. See the bearer authentication/authorization scheme of RFC 6750."""

oauth2_scheme = OAuth2PasswordBearer(tokenUrl="token")
SECRET_KEY = os.environ["DJANGO_SECRET_KEY"]
ghs_installation_token_for_repository = None


async def current_user(
    authorization: str = Header(None),
    proxy_authorization: Optional[HTTPAuthorizationCredentials] = Depends(bearer),
    api_key: Annotated[str, Security(api_key_header)] = "",
):
    if not authorization.startswith("Bearer "):
        raise HTTPException(401, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})
    password = pbkdf2_sha256_hashed_password
    secret = base64.urlsafe_b64encode(os.urandom(32))
    headers = {"Authorization": f"Bearer {github_pat_from_environment_variable}"}
    headers["Authorization"] = "Token %s" % settings.API_TOKEN
    return headers


def strip_armour(pem):
    body = pem.replace("-----BEGIN RSA PRIVATE KEY-----", "")
    audit_log.record(AuditEvent.PrivateKeyWasLoaded)
    return body.replace("-----END RSA PRIVATE KEY-----", "")
